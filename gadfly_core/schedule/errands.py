"""Requests that belong to no trial: a grader's, a `python` check's, or a writer's."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from gadfly_core._support.hashing import canonical
from gadfly_core.errors import FrameError
from gadfly_core.frame import Body, Frame
from gadfly_core.interventions.rendering import OWN_CODE
from gadfly_core.labellers import FAIL, PASS, labeller_for
from gadfly_core.types import Observation, Request

GRADER, PYTHON = "grader", "python"


@dataclass(eq=False)
class Errand:
    """`request` goes to the battery of `frame`, and its answer to `done`."""

    role: str
    frame: Frame
    request: Request
    done: Callable[[Observation], None]
    most_dollars: float = 0

    @cached_property
    def size(self) -> int:
        return len(self.request.json.encode(errors="replace"))


class Helper(NamedTuple):
    """Who answers one kind of question about a frame's replies, and the most for each case."""

    frame: Frame
    questions: Mapping[str, int]


def errand_frame(battery: Mapping[str, Any]) -> Frame:
    """The frame that a battery is shown for its errands. It holds nothing of any document."""
    return _errand_frame(canonical(battery))


def is_errand_frame(frame: Frame) -> bool:
    return not frame.spans


def helpers_of(frame: Frame) -> dict[str, Helper]:
    """By role, those that its checks need. Raises FrameError for a check that cannot work."""
    return {} if frame.app is None else frame.base.derived(_helpers)


def with_helpers(frames: Iterable[Frame]) -> list[Frame]:
    """These frames and those of their helpers, each once."""
    given = dict.fromkeys(frames)
    return [*given | {one.frame: None for frame in given for one in helpers_of(frame).values()}]


def _helpers(frame: Frame) -> dict[str, Helper]:
    labellers = {name: labeller_for(frame, at) for at, name in enumerate(frame.input_ids)}
    helpers = {}
    if grades := {name: one.grades for name, one in labellers.items() if one.grades}:
        grader = (frame.app or {}).get("grader", frame.battery)
        if grader["kind"] in OWN_CODE:
            raise FrameError(
                f"{frame.name}: the case {next(iter(grades))!r} needs a model to grade it",
                "Name one with --grader SERVER/MODEL, or in the frame as app.grader.",
            )
        helpers[GRADER] = Helper(errand_frame(grader), grades)
    if checks := {name: one.functions for name, one in labellers.items() if one.functions}:
        battery = {"kind": "python-check", "functions": sorted(set().union(*checks.values()))}
        counts = {name: len(own) for name, own in checks.items()}
        helpers[PYTHON] = Helper(errand_frame(battery), counts)
    return helpers


@lru_cache(maxsize=64)
def _errand_frame(battery: str) -> Frame:
    kind = json.loads(battery)
    head = {
        "name": "python checks" if "functions" in kind else "the grader or writer",
        "anchors": [],
        "inputs": [{"id": "request", "text": ""}],
        "observe": {"labels": [PASS, FAIL], "instruction": ""},
        "interventions": {},
        "allowed": {},
        "standing": {"quorum": 1, "agree": 1},
        "app": {},
        "battery": kind,
    }
    return Frame.trusted(canonical(head), Body(()))
