"""`sweep`."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from gadfly_coord import document_options as flags
from gadfly_coord import options
from gadfly_coord.estimate import show_estimate
from gadfly_coord.options import PoolOptions, flag
from gadfly_coord.pool import open_pool
from gadfly_coord.readers import load_reader
from gadfly_coord.running import resuming_command
from gadfly_coord.store.frame_files import read_sources
from gadfly_coord.store.sweep_folder import Folder
from gadfly_coord.sweeping import Commands, run_sweep
from gadfly_core.documents.drafting import Drafter
from gadfly_core.errors import BatteryError, UsageError, noted
from gadfly_core.search.sweeping import estimate
from gadfly_core.types import OUTPUT_TOKENS

Calls = Annotated[
    str | None,
    flag("--calls", "N|auto", "The most calls. Without it, print an estimate and make none."),
]
Out = Annotated[
    Path | None, flag("--out -o", "DIR", "The sweep's folder. Default: a new one in gadfly-runs/.")
]
Exhaustive = Annotated[
    bool, flag("--exhaustive", None, "Also cut each span alone, and seek exceptions in every case.")
]
Detail = Annotated[bool, flag("--detail", None, "Show every line and case, however many.")]
_OWN_MODEL = (
    "With no --reader, the small embedded model reads. To use your own, give one such as "
    """--reader '{"kind": "chat", "url": "http://127.0.0.1:11434", "model": "llama3.2"}'"""
)


def command(
    document: flags.Document,
    inputs: flags.Inputs,
    labels: flags.Labels,
    calls: Calls = None,
    instruction: flags.Instruction = None,
    reader: flags.Reader = None,
    column: flags.Column = None,
    grain: flags.Grain = "line",
    quorum: flags.Quorum = None,
    agree: flags.Agree = None,
    exhaustive: Exhaustive = False,
    out: Out = None,
    resume: options.Resume = False,
    *,
    pool: PoolOptions,
    detail: Detail = False,
    as_json: options.Json = False,
) -> int:
    """Find the lines that each case's answer rests on, and confirm them on fresh calls.

    \b
    Example:
      gadfly sweep policy.md --inputs cases.csv --labels yes,no --calls 500 --out sweep
    """
    spans, cases = read_sources(document, grain, inputs, column)
    drafter_for = partial(
        Drafter, spans, labels, instruction=instruction, quorum=quorum, agree=agree
    )
    if calls is None:
        drafter = drafter_for(_reader(reader, pool.specs))
        show_estimate(drafter, cases, exhaustive, pool.config, as_json)
        return 0
    budget = pool.budget(calls)
    with closing(Folder(out, resume)) as folder, open_pool(pool, budget) as dispatch:
        drafter = drafter_for(_reader(reader, dispatch.own_kinds()))
        if calls.lower() == "auto":
            enough = estimate(drafter, exhaustive).budget * len(cases)
            dispatch.ledger.budget = replace(budget, calls=enough)
        again = resuming_command(None if out else folder.path)
        commands = Commands(again, document, _gate_flags(pool))
        try:
            swept = run_sweep(dispatch, drafter, cases, folder, commands, exhaustive)
        except BatteryError as error:
            raise noted(error, "" if reader or pool.specs else _OWN_MODEL) from None
        swept.show(as_json, detail)
    return swept.status


def _reader(given: str | None, own_kinds: Sequence[str]) -> dict[str, Any]:
    if given:
        return load_reader(given)
    if len(own_kinds) > 1:
        raise UsageError("a sweep has one reader", "Give one --battery, or choose with --reader.")
    return {"kind": own_kinds[0] if own_kinds else "embedded"}


def _gate_flags(pool: PoolOptions) -> list[str]:
    """Those without which `run` would not reach the same reader in the same way."""
    pairs: list[tuple[str, object]] = [("--battery", spec) for spec in pool.specs]
    pairs += [("--listen", pool.listen), ("--config", pool.config), ("--rate", pool.rate)]
    pairs += [("--output-tokens", pool.output_tokens)] * (pool.output_tokens != OUTPUT_TOKENS)
    return [word for name, value in pairs if value for word in (name, str(value))]
