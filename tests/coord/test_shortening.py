"""`cover` and `trim`, from a prompt with no cases to a shorter one."""

import json
import shlex

from tests.support import desk
from tests.support.fakes.hosted import FakeCompletions, FakeMessages

LUNCH = "For lunch, say noon."


def test_from_no_cases_to_a_shorter_prompt(start, shell):
    model = start(FakeMessages(lambda chat: desk.answer(chat.system, chat.turns[-1]["content"])))
    writer = start(FakeCompletions(lambda chat: desk.write(chat.turns[-1]["content"])))
    shell.env |= start.env
    (source := shell.folder / "agent.py").write_text(f'SYSTEM = """\\\n{desk.PROMPT}"""\n')
    tools = [{"name": "book", "description": "Books a room."}]
    (shell.folder / "tools.json").write_text(json.dumps(tools))
    app = "agent.py:SYSTEM", "--model", model.model, "--tools", "tools.json", "--quorum", 1
    cover = "cover", *app, "--writer", writer.model

    assert shell(*cover, "--json").json["estimate"]["writer"] > 0 and not writer.calls
    short = shell(*cover, "--calls", 25)
    assert short.status == 3 and short.out.startswith("Partial: the budget of 25 calls")
    again = shlex.split(short.err.partition("To go on: ")[2].splitlines()[0])[1:]
    done = shell(*again, "--calls", "auto", "--json").json
    assert {line["text"]: line["status"] for line in done["lines"][:-1]} == desk.STATUSES
    assert len(writer.chats) == done["calls"]["writer"]
    assert len(model.chats) == done["calls"]["search"] + done["calls"]["confirm"]

    trim = "trim", *app, "--inputs", done["out"], "--calls", "auto", "--from", done["folder"]
    before = len(model.chats)
    trimmed = shell(*trim, "--out", "short.md")
    assert (shell.folder / "short.md").read_text() == desk.PROMPT.replace(f"- {LUNCH}\n", "")
    assert f"\n-- {LUNCH}\n" in trimmed.out and "saving 5 tokens a call" in trimmed.out
    assert "put it in agent.py:SYSTEM yourself" in trimmed.err
    assert len(model.chats) - before < before / 2
    bold = shell(*trim, "--out", "short.md", "--resume", "--untested", "--keep", "5", "--json").json
    assert [one["reason"] for one in bold["spared"]] == ["supporting", "protected", "in a tool"]
    assert bold["text"] == desk.PROMPT == (shell.folder / "short.md").read_text()

    (shell.folder / "link.md").symlink_to(source)
    (shell.folder / done["out"]).write_text("- text: edited\n")
    for words, said in [
        ((*trim, "--out", "link.md"), "one of the project's own files"),
        ((*again, "--calls", 1), "never written over"),
    ]:
        assert said in shell(*words).err
    assert source.read_text().startswith("SYSTEM")
