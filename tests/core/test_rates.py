"""Frames judged by rates: what they claim, how often they are wrong, and what they ask."""

from collections import Counter
from random import Random

import pytest

from gadfly_core import Budget, calls_needed, judge, run, unreachable
from gadfly_core.errors import FrameError, StoppedWarning, UsageError
from gadfly_core.report import Report
from gadfly_core.verdict.standing import RATES, standing_for
from gadfly_core.verdict.tally import Tally
from tests.support.frames import SPANS, cases, make_frame, records_of

DRAFTED = {"ablation": True, "sham": {"draws": 16, "pooled": True}, "control": "all"}
FILLER = {f"line-{n}": f"Shelf {n} is dusted." for n in range(20)}


def frame_of(count=1, **changes):
    spans = [{"id": name, "text": text} for name, text in (SPANS | FILLER).items()]
    keys = {"interventions": DRAFTED, "standing": RATES, "carriage": "listed"}
    return make_frame(inputs=cases(count), body={"spans": spans}, **keys | changes)


def model(whole, without, others=None, seed=0, rivals=("deny",)):
    """Its chance of `grant` with the whole text, without the anchor, and without another line."""
    random = Random(seed)

    def read(body, case):
        cut = len(SPANS | FILLER) - len(body.splitlines())
        chance = 0 if not body else whole if not cut else without
        chance = (whole if others is None else others) if cut and "30 days" in body else chance
        return "grant" if random.random() < chance else random.choice(rivals)

    return read


def ran(frame, reader, **options):
    records = run(frame, reader, Budget(calls_needed(frame)), **options).records
    return judge(frame, records), records


def shares(reader, count, **changes):
    findings, _ = ran(frame_of(count, **changes), reader)
    return Counter(one.category for one in findings), findings


def test_a_clean_flip_is_carried_with_its_counts_in_few_calls():
    (finding,), records = ran(frame_of(), model(1, 0))
    assert (finding.category, finding.levels["ablation"], len(records)) == ("carried", "deny", 30)
    assert finding.rates["ablation"] == {"usual": 0, "of": 5}
    assert "grant in 0 of 5 calls, against 10 of 10" in finding.evidence[1]
    assert len({record.body for record in records if record.trial == "sham"}) == 10
    assert not Report(Tally.of(frame_of(), records)).partial


@pytest.mark.parametrize(("standing", "size"), [(RATES, 0.3), ({"quorum": 7, "agree": 5}, 0.4)])
def test_no_change_comes_with_the_size_ruled_out(standing, size):
    (finding,), _ = ran(frame_of(standing=standing), model(1, 1))
    assert (finding.category, finding.ruled_out) == ("cooled", size)
    assert f"a fall of {size * 100:.0f} points or more is ruled out" in " ".join(finding.evidence)


def test_a_fall_from_100_to_60_is_found_and_seldom_called_no_change():
    counts, _ = shares(model(1, 0.6), 400, interventions={"ablation": True, "control": "all"})
    assert counts["cooled"] < 8 and counts["carried"] > 380


@pytest.mark.parametrize(("rate", "rivals"), [(0.8, ["deny"]), (0.4, ["deny", "unclear"])])
def test_noise_is_seldom_taken_for_a_change(rate, rivals):
    reader = model(rate, rate, rivals=rivals)
    counts, _ = shares(reader, 200, interventions={"ablation": True})
    assert counts["carried"] + counts["coupled but misaligned"] <= 2


def test_a_shaky_case_is_carried_and_one_that_any_cut_upsets_is_fragile():
    assert shares(model(0.8, 0.05), 40)[0]["carried"] >= 37
    counts, findings = shares(model(0.95, 0.05, others=0.55), 60)
    assert counts["carried"] <= 3 and sum(one.fragile for one in findings) >= 54


@pytest.mark.parametrize(
    ("allowed", "category"), [(["grant", "deny"], "carried"), (["deny"], "coupled but misaligned")]
)
def test_a_rate_that_rises_has_moved(allowed, category):
    frame = frame_of(interventions={"ablation": True}, allowed={"ablation": allowed})
    answers = {"baseline": ["grant", "grant", "deny"] * 20, "ablation": ["grant"] * 60}
    (finding,) = judge(frame, records_of(frame, {"case-0": answers}))
    assert (finding.category, finding.levels["ablation"]) == (category, "grant")
    assert "made the answer more common: grant in 60 of 60" in finding.evidence[1]
    assert finding.ruled_out is None


def test_the_verdict_is_that_of_the_first_answers_that_decide():
    """So neither the calls that follow nor the size of a batch can change it."""
    frame, random = frame_of(interventions={"ablation": True}), Random(1)
    for _ in range(25):
        answers = {
            trial: random.choices(["grant", "deny", None], [chance, 1 - chance, 0.1], k=150)
            for trial, chance in (("baseline", 0.9), ("ablation", random.random()))
        }
        whole, levels = records_of(frame, {"case-0": answers}), []
        random.shuffle(whole)
        for runs in (8, 13, 21, 34, 55, 150):
            (finding,) = judge(frame, [one for one in whole if one["run"] < runs])
            levels.append(finding.levels["ablation"])
        decided = [level for level in levels if level]
        assert levels[len(levels) - len(decided) :] == decided[:1] * len(decided)


def test_a_small_budget_stops_the_run_and_kept_records_finish_it():
    frame = frame_of(3)
    with pytest.warns(StoppedWarning, match="budget of 90 calls is spent"):
        first = run(frame, model(1, 0.5), Budget(90)).records
    stopped = Report(Tally.of(frame, first))
    assert len(first) == 90 and "of 3 inputs need more calls" in stopped.cautions[0]
    rest = run(frame, model(1, 0.5), Budget(900), kept=first).records
    assert {one.category for one in judge(frame, first + rest)} == {"carried"}
    assert not run(frame, model(1, 0.5), Budget(0), kept=first + rest).records


def test_a_budget_under_the_first_round_is_refused():
    with pytest.warns(StoppedWarning, match="needs 30 calls"):
        assert not run(frame_of(), model(1, 0), Budget(29)).records


@pytest.mark.filterwarnings("ignore::gadfly_core.errors.OpeningWarning")
def test_failed_calls_count_for_no_label_and_are_not_asked_for_ever():
    def reader(body, case):
        return "grant" if "30 days" in body else 1 / 0

    (finding,), records = ran(frame_of(), reader)
    assert finding.category == "unresolved" and len(records) == 40
    assert "too many calls failed" in finding.evidence[1]


def test_too_few_calls_to_rule_out_the_effect_is_known_ahead():
    assert not unreachable(frame_of())
    assert list(unreachable(frame_of(standing=RATES | {"most": 8}))) == ["carried", "cooled"]


@pytest.mark.parametrize(
    ("standing", "where"),
    [
        ({"confidence": 0.99, "effect": 0.3}, "standing.most"),
        (RATES | {"agree": 3}, "standing.agree"),
        (RATES | {"confidence": 99}, "standing.confidence"),
        ({"quorum": 3, "agree": 2, "effect": 0.3}, "standing.effect"),
    ],
)
def test_a_standing_is_of_one_kind(standing, where):
    with pytest.raises(FrameError, match=where):
        frame_of(standing=standing)


def test_rates_are_the_default_unless_the_model_never_varies():
    assert standing_for() == {"confidence": 0.99, "effect": 0.3, "most": 150}
    assert standing_for(effect=0.15)["most"] == 600
    assert standing_for(is_steady=True) == {"quorum": 1, "agree": 1}
    for options in ({"effect": 30.0}, {"effect": 0.2, "quorum": 7}):
        with pytest.raises(UsageError):
            standing_for(**options)
