"""A project on the command line: its file, its own code, and a grader."""

import json
import shlex

from tests.support.fakes.hosted import FakeCompletions, FakeMessages

PROMPT = "- Be brief.\n- After 30 days, offer credit.\n- Never swear.\n- Sign as Kit.\n"
CASES = """\
- id: checked
  text: A refund, please.
  assert: [{type: python, value: "shop:is_signed"}]
- id: usual
  text: It is day 40.
  source: email
"""
SHOP = """\
async def answer(document, case):
    print("thinking")
    offer = "Credit." if "offer credit" in document else "Cash."
    return offer if case["id"] == "usual" else f"Done. {'Kit' * ('Kit' in document)}"

def is_signed(reply, case):
    return reply.endswith("Kit")
"""


def write_project(folder, *lines):
    folder.mkdir()
    toml = "\n".join(['document = "prompt.md"', 'inputs = "cases.yaml"', *lines])
    files = {"prompt.md": PROMPT, "cases.yaml": CASES, "shop.py": SHOP, "gadfly.toml": toml}
    for name, text in files.items():
        (folder / name).write_text(text)


def test_a_project_elsewhere_is_swept_with_its_own_code_and_a_grader(start, shell):
    grader = start(FakeCompletions(lambda chat: json.dumps({"pass": "Cash" not in chat.text})))
    shell.env |= start.env
    write_project(shell.folder / "shop", 'app = "shop:answer"', f'grader = "{grader.model}"')
    done = shell("sweep", "--project", "shop", "--quorum", "1", "--calls", "99", "--json")
    assert done.status == 0, done.err
    lines = [[find["lines"] for find in case["rests_on"]] for case in done.json["inputs"].values()]
    assert lines == [[[4]], [[2]]]
    # One reply differs from the usual one, however many cuts gave it.
    assert len(grader.chats) == done.json["calls"]["grader"] == 1
    assert "30 days" not in grader.chats[0].text
    gate = shell(*shlex.split(done.json["gate"])[1:])
    assert gate.status == 0, gate.err


def test_a_projects_checks_come_from_its_folder_though_a_flag_names_the_app(shell):
    write_project(shell.folder / "shop", 'outcome = "reply"')
    (shell.folder / "mine.py").write_text(SHOP.partition("def is_signed")[0])
    flags = "--project", "shop", "--app", "mine:answer", "--quorum", "1"
    done = shell("sweep", *flags, "--calls", "99", "--json")
    assert done.status == 0, done.err
    assert done.json["inputs"]["checked"]["rests_on"][0]["lines"] == [4]
    gate = shell(*shlex.split(done.json["gate"])[1:])
    assert gate.status == 0, gate.err


def test_show_prints_what_the_server_gets_first_with_a_flag_over_the_file(start, shell):
    fake = start(FakeMessages(lambda chat: "Credit."))
    keys = f'model = "{fake.model}"', 'outcome = "reply"', "[options]", "temperature = 1"
    write_project(shell.folder / "shop", *keys)
    flags = "--project", "shop/gadfly.toml", "--option", "temperature=0.5", "--output-tokens", 99
    shown = shell("sweep", *flags, "--show")
    assert not fake.requests and "Nothing uses the cases' `source`" in shown.err
    assert (shown.json["temperature"], shown.json["max_tokens"]) == (0.5, 99)
    shell.env |= start.env
    shell("sweep", *flags, "--quorum", 1, "--calls", 99)
    assert shown.json in [call.json for call in fake.calls]


def test_a_refusal_names_the_projects_key_and_no_frame(start, shell):
    write_project(shell.folder / "shop", f'model = "{start(FakeMessages(str)).model}"')
    done = shell("sweep", "--project", "shop/gadfly.toml", "--option", "n=2", "--calls", 9)
    assert done.err.splitlines()[-2].startswith("error: options: has `n`")


def test_a_sweep_that_could_make_no_call_goes_on_and_counts_all_its_calls(shell):
    write_project(shell.folder / "shop", 'app = "shop:answer"', 'outcome = "reply"')
    flags = "sweep", "--project", "shop/gadfly.toml"
    assert shell(*flags, "--json").json["estimate"]["lock"] > 0
    stuck = shell(*flags, "--calls", 0).err
    made = shell(*flags, "--resume", "--calls", 40, "--json").json["made"]
    done = shell(*shlex.split(stuck.partition("To go on: ")[2])[1:], "--json")
    assert done.status == 0 and "to prepare later checks" in done.err
    assert f"Going on with {done.json['out']}" in done.err
    assert made and f"of {made + done.json['made']} so far" in done.err
