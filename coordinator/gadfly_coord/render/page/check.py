"""The page of a check."""

from gadfly_coord.render.page.engine import fill
from gadfly_coord.render.page.room import Room
from gadfly_coord.render.page.sheets import Sheets, request_parts
from gadfly_core.gate.result import CaseCheck, CheckResult, where
from gadfly_core.interventions import plan
from gadfly_core.interventions.prompts import prompt_of


def check_page(result: CheckResult, resume: str = "") -> str:
    """`resume` says how to go on, if it stopped."""
    whole, sheets = result.whole, Sheets()

    def request(case: CaseCheck) -> int:
        probe = whole.probe(0, whole.input_places[case.id], 1)
        return sheets.add(request_parts(whole, prompt_of(probe, plan(probe)[0], 0)))

    answers = (one for case in result.cases for one in (case.before, case.now) if one)
    return fill(
        "check.html",
        sheets,
        result=result,
        request=request,
        where=where,
        room=Room.for_([one.sample] for one in answers),
        headline=result.headline,
        troubles=[one.text for one in result.troubles],
        resume=resume if result.stopped else "",
        has_rates=whole.quorum > 1,
    )
