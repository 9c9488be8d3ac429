"""`--model`, on each wire."""

import re
import threading

import pytest

from gadfly_core import Budget, run
from gadfly_core.batteries.chat import Chat
from tests.support.commands import until
from tests.support.fakes.bench import frame_for
from tests.support.fakes.hosted import WIRES, usual_answer
from tests.support.frames import cases


def test_one_run_compares_a_model_on_each_wire_each_through_its_own_worker(start, shell):
    all_called, seen = threading.Barrier(len(WIRES) + 1), set()

    def answering(wire):
        def answer(chat):
            if wire not in seen:
                seen.add(wire)
                all_called.wait(60)
            return usual_answer(chat) if wire is not WIRES[-1] else '{"label": "grant"}'

        return answer

    fakes = [start(wire(answering(wire))) for wire in WIRES]
    shell.env |= start.env
    shell.frame(standing={"quorum": 1, "agree": 1})
    models = [flag for fake in fakes for flag in ("--model", fake.model)]
    running = shell.start_run(*models, "--option", "temperature=0.5", "--html", "page.html")
    until(lambda: len(seen) == len(WIRES))
    workers = running.workers
    all_called.wait(60)
    ended = running.end()
    assert len(workers) == len(WIRES) and ended.status == 0
    assert [one["reader"] for one in ended.json["frames"]] == [fake.model for fake in fakes]
    assert ended.categories[:2] == ["carried", "carried"] != ended.categories[1:]
    assert all(call.json["temperature"] == 0.5 for fake in fakes for call in fake.calls)


def test_a_key_that_a_provider_repeats_is_in_no_output(start, shell):
    fakes = [start(wire()) for wire in WIRES]
    shell.env |= start.env
    keys = [fake.key for fake in fakes]
    for fake in fakes:
        fake.key = "another"
    shell.frame()
    models = [flag for fake in fakes for flag in ("--model", fake.model)]
    ended = shell.run(*models, "--html", "page.html", "--junit", "junit.xml")
    assert "Incorrect API key provided: Bearer [key]" in ended.err
    written = "".join(path.read_text() for path in shell.folder.glob("*.*"))
    assert "[key]" in written and not any(
        key[:12] in written or key[-12:] in written for key in keys
    )


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    ("manner", "options", "words"),
    [
        ({"key": "another"}, {}, "Incorrect API key"),
        ({}, {"model": "big-2"}, "big-2 does not exist"),
        ({}, {"options": {"temprature": 1}}, "temprature"),
        ({"has_credit": False}, {}, "quota|credit balance"),
        ({"context": 5}, {}, r"\d+ tokens"),
    ],
)
def test_what_waiting_cannot_mend_stops_the_run_in_the_providers_words(
    start, wire, manner, options, words
):
    fake = start(wire())
    vars(fake).update(manner)
    with pytest.warns(UserWarning) as warned:
        result = run(
            frame_for(fake, {"inputs": cases(30)}, **options), Chat(), Budget(2000), parallel="auto"
        )
    assert len(fake.calls) <= 20 and warned
    assert re.search(words, result.stopped)
