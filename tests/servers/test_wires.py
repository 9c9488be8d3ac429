"""An app's own request, on each wire that the real llama-server and Ollama speak."""

import json

import pytest

from gadfly_core import Prompt, settings
from gadfly_core.batteries.chat import Chat
from gadfly_core.providers import battery_for
from gadfly_core.types import Request
from tests.servers import programs
from tests.support.frames import make_frame

pytestmark = [pytest.mark.real_servers, pytest.mark.timeout(1200)]

PATHS = {"openai-compatible": "/v1", "openai": "/v1", "anthropic": ""}
RULES = "You work at Fernwood Books. Delivery costs 4 dollars. Reply in one short sentence."
TRACK = {
    "name": "track_order",
    "description": "Tells where an order is.",
    "parameters": {
        "type": "object",
        "properties": {"order": {"type": "string"}},
        "required": ["order"],
    },
}
STOCK = {
    "name": "check_stock",
    "parameters": {
        "type": "object",
        "properties": {"item": {"type": "string"}, "warehouse_code": {"type": "string"}},
    },
}
WHERE = {"role": "user", "content": "Where is my order A17?"}


@pytest.fixture(params=["ollama", "granite"], ids=["ollama", "llama-server"], scope="module")
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=PATHS)
def ask(request, url, tmp_path):
    (config := tmp_path / "config.toml").write_text(
        f'[servers.own]\nprovider = "{request.param}"\nurl = "{url}{PATHS[request.param]}"\n'
    )
    battery = Chat(settings.load(config))
    frame = make_frame(battery=battery_for(f"own/{programs.GRANITE}", {"temperature": 0}))

    def ask(*turns, system=RULES, tools=(), cap=64):
        asked = Request([{"role": "system", "content": system}, *turns], tools)
        return battery.observe(frame, Prompt(system, "", asked), cap)

    return ask


def test_it_answers_from_the_system_prompt(ask):
    seen = ask({"role": "user", "content": "How much is delivery?"})
    assert seen.reply and "4" in seen.reply.text and not seen.reply.tool_calls, seen
    assert seen.served.startswith(programs.GRANITE)
    assert 25 < seen.usage["input_tokens"] < 60 and 0 < seen.usage["output_tokens"] < 64


def test_it_calls_a_tool_and_reads_the_result(ask):
    seen = ask(WHERE, tools=[TRACK])
    assert seen.reply and seen.reply.tool_calls, seen
    (call,) = seen.reply.tool_calls
    assert (call.name, json.loads(call.arguments)) == ("track_order", {"order": "A17"})

    function = {"name": call.name, "arguments": call.arguments}
    calls = [{"id": "call_1", "type": "function", "function": function}]
    called = {"role": "assistant", "content": None, "tool_calls": calls}
    result = {"role": "tool", "tool_call_id": "call_1", "content": '{"location": "Lisbon"}'}
    seen = ask(WHERE, called, result, system="Say which city the order is in.", tools=[TRACK])
    assert seen.reply and "Lisbon" in seen.reply.text, seen


def test_a_reply_cut_short_is_a_failed_call(ask):
    seen = ask({"role": "user", "content": "Tell a long story."}, system="Be wordy.", cap=16)
    assert seen.reply is None and "--output-tokens" in seen.opening, seen


def test_a_reply_that_the_context_cut_short_is_a_failed_call(ask):
    story = {"role": "user", "content": "Tell a long story."}
    spare = programs.GRANITE_CONTEXT - ask(story, system="word", cap=16).usage["input_tokens"]
    seen = ask(story, system=" ".join(["word"] * (spare - 3)), cap=16)
    assert seen.reply is None and "context" in seen.opening, seen


def test_a_prompt_over_the_context_is_a_failed_call(ask):
    seen = ask(WHERE, system=f"{RULES}\n{'word ' * 2 * programs.GRANITE_CONTEXT}")
    assert seen.reply is None and "context" in seen.opening, seen


def test_a_sweep_finds_the_line_behind_a_reply_and_a_tool_call(shell, granite):
    files = {
        "config.toml": f'[servers.own]\nprovider = "openai-compatible"\nurl = "{granite}/v1"\n',
        "prompt.md": "You work at Fernwood Books.\nReply in one short sentence.\n"
        "The shop closes at 7 pm.\nDelivery costs 37 dollars.\nOur warehouse's code is KX9.\n",
        "text.yaml": "- {id: text, text: 'How much is delivery?', "
        "assert: [{type: contains, value: '37'}]}",
        "tool.yaml": "- {id: tool, text: 'Check the stock of atlases in our warehouse.', "
        "assert: [{type: tool, value: check_stock, args: {warehouse_code: KX9}}]}",
        "tools.json": json.dumps([STOCK]),
    }
    for name, text in files.items():
        (shell.folder / name).write_text(text)
    sweep = f"sweep prompt.md --config config.toml --model own/{programs.GRANITE} --calls auto"
    sweep += " --option temperature=0 --quorum 1 --output-tokens 100 --json"
    for case, line, flags in [("text", 4, ""), ("tool", 5, "--tools tools.json")]:
        done = shell.start(*f"{sweep} --inputs {case}.yaml --out {case} {flags}".split())
        done.wait(600)
        swept = done.end()
        assert swept.status == 0, swept.err
        finds = swept.json["inputs"][case]["rests_on"]
        assert [line] in [one["lines"] for one in finds if one["category"] == "carried"], finds
