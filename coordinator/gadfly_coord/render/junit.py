"""JUnit XML: a test suite for each frame, and a test case for each input."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gadfly_coord.console.terminal import safe
from gadfly_core.gate.differences import FrameComparison, InputComparison
from gadfly_core.gate.telling import Status

_NOT_XML = re.compile("[\ufffe\uffff]")
_NO_FRAME = FrameComparison(
    "gadfly", [InputComparison("frames", Status.MISSING, "there is no frame to check")]
)


def junit_xml(checked: Sequence[FrameComparison], is_gated: bool, seconds: float) -> str:
    """An input that misses the expectation has a `failure`, and a new one is `skipped`.

    With no expectation nothing can fail, but a finding that cannot be trusted has an `error`.
    Inputs are asked together, so each has an equal share of the `seconds` that the run took.
    """
    root = Element("testsuites", name="gadfly")
    for one in checked or [_NO_FRAME]:
        suite = SubElement(root, "testsuite", name=_text(one.title))
        suite.extend([_case(one, outcome, is_gated) for outcome in one.outcomes])
    share = seconds / max(len(cases := list(root.iter("testcase"))), 1)
    for case in cases:
        case.set("time", f"{share:.3f}")
    for element in (root, *root):
        tags = Counter(inner.tag for inner in element.iter())
        element.set("time", f"{share * tags['testcase']:.3f}")
        element.set("tests", str(tags["testcase"]))
        element.set("failures", str(tags["failure"]))
        element.set("errors", str(tags["error"]))
        element.set("skipped", str(tags["skipped"]))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(checked: FrameComparison, outcome: InputComparison, is_gated: bool) -> Element:
    case = Element("testcase", classname=_text(checked.title), name=_text(outcome.input))
    status, message = outcome.status, _text(f"{outcome.status}: {outcome.detail}")
    if status.fails:
        fault = SubElement(case, "failure" if is_gated else "error", type=status, message=message)
        fault.text = _block([message, *checked.lines, *outcome.evidence])
        return case
    if status in (Status.NEW, Status.KNOWN_TO_FAIL):
        SubElement(case, "skipped", message=message)
    SubElement(case, "system-out").text = _block([outcome.detail, *outcome.evidence])
    return case


def _block(lines: Iterable[str]) -> str:
    return "\n".join(map(_text, lines))


def _text(text: str) -> str:
    """ElementTree escapes markup, but writes characters that no XML parser accepts."""
    return _NOT_XML.sub("\ufffd", safe(text))
