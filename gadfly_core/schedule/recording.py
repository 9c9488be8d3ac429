"""From a call's answer to the records that it gives."""

from msgspec.structs import replace

from gadfly_core._support import limits
from gadfly_core.records import Record, battery_hash, encode, reply_as_data
from gadfly_core.schedule.frame_calls import Cell
from gadfly_core.types import Observation

# The runs that one call answers. It is made for the first, and the rest share it.
Slots = list[tuple[Cell, int]]


def record_of(cell: Cell, run: int, prompt_hash: str, seen: Observation, is_shared: bool) -> Record:
    """A reply's record has neither a label nor an opening yet. A shared one spends nothing."""
    work, case, at = cell
    frame, trial = work.frame, work.tally.trials[at].for_run(run)
    return Record(
        frame.hash,
        frame.input_ids[case],
        trial.id,
        run,
        trial.body_hash,
        prompt_hash,
        frame.battery_kind,
        seen.label,
        seen.opening,
        seen.raw,
        {} if is_shared else seen.usage.copy(),  # a battery may use one dict for all its calls
        seen.served,
        is_shared,
        seen.probabilities or None,
        reply_as_data(seen.reply) if seen.reply else None,
        battery_hash(frame) if seen.reply else "",
    )


def record_for_offer(cell: Cell, run: int, kept: Record) -> Record:
    """A kept reply as this run's. One from another frame is shared, and spends nothing."""
    work, case, at = cell
    frame, trial = work.frame, work.tally.trials[at].for_run(run)
    record = replace(kept, observation=None, opening=None, grade=None, pending=False)
    place = {"frame": frame.hash, "input": frame.input_ids[case], "trial": trial.id, "run": run}
    if all(getattr(kept, key) == value for key, value in place.items()):
        return record
    return replace(record, **place, body=trial.body_hash, usage={}, shared=True)


def as_asked(seen: Observation, wants_reply: bool) -> Observation:
    """The answer, or an opening if it is not what was asked for, or could not be stored whole."""
    if seen.opening or not (wants_reply or seen.reply):
        return seen
    if not wants_reply:
        opening = "the battery gave a reply, where a label was asked for"
    elif not seen.reply:
        opening = "the battery gave a label of its own, and no reply to the app's request"
    elif seen.reply.ending != "stop":
        opening = f"the reply was cut short ({seen.reply.ending})"
    elif len(encode(reply_as_data(seen.reply))) > limits.REPLY_BYTES:
        opening = limits.REPLY_TOO_LONG
    else:
        return seen
    return Observation(opening=opening, raw=seen.raw, usage=seen.usage, served=seen.served)
