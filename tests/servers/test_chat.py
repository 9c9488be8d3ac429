"""The chat battery against a real llama-server and Ollama. The model reads poorly, so these test
the wire and not the verdict."""

import pytest

from gadfly_core import BatteryError, Budget, Prompt, run
from gadfly_core.batteries.chat import Chat
from gadfly_core.calls.address import Address
from gadfly_core.calls.questions import ask
from tests.servers import programs
from tests.support.fakes.service import Fake, Response
from tests.support.frames import make_frame

pytestmark = [pytest.mark.real_servers, pytest.mark.timeout(1200)]

RULE, CASE = "Refunds are granted within 30 days.", "May I have a refund?"
TOO_LONG = f"{RULE}\n{'word ' * 2 * programs.CONTEXT}"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with programs.llama_server(tmp_path_factory.mktemp("llama"), "--cache-reuse", "4") as url:
        yield url


@pytest.fixture(params=["ollama", "llama"])
def url(request):
    return request.getfixturevalue(request.param)


def battery(url, **options):
    return {"kind": "chat", "url": url, "model": programs.MODEL, "temperature": 0} | options


def observe(url, body=RULE, cap=64, **options):
    return Chat().observe(make_frame(battery=battery(url, **options)), Prompt(body, CASE), cap)


def ask_directly(url, text):
    message = {"role": "user", "content": text}
    request = {"model": programs.MODEL, "messages": [message], "max_tokens": 1}
    return ask(Address.loopback(f"{url}/v1/chat/completions"), 120, post=request)


@pytest.mark.parametrize("role", ["user", "system"])
def test_it_answers_with_a_label(url, role):
    seen = observe(f"{url}/v1", bodyRole=role, reasoning="none")
    assert seen.label in ("grant", "deny", "unclear"), seen
    assert seen.served.startswith(programs.MODEL)
    assert seen.usage["input_tokens"] > 20 and 0 < seen.usage["output_tokens"] <= 64


def test_the_answer_is_held_to_the_frames_own_schema(url):
    schema = {
        "type": "object",
        "properties": {"verdict": {"enum": ["unclear"]}},
        "required": ["verdict"],
        "additionalProperties": False,
    }
    assert observe(url, output={"schema": schema, "label": "/verdict"}).label == "unclear"


@pytest.mark.parametrize("role", ["user", "system"])
def test_a_prompt_over_the_context_gives_no_label(url, role):
    seen = observe(url, TOO_LONG, bodyRole=role)
    assert seen.label is None and f"context of {programs.CONTEXT} tokens" in seen.opening


def test_a_prompt_that_leaves_no_room_for_the_answer_gives_no_label(url):
    spare = programs.CONTEXT - observe(url, "word").usage["input_tokens"]
    seen = observe(url, " ".join(["word"] * (spare - 2)))
    assert seen.label is None and f"context of {programs.CONTEXT} tokens" in seen.opening


class OnlyV1(Fake):
    """A proxy that does not pass on Ollama's own chat API."""

    def __init__(self, url):
        super().__init__()
        self._behind = url

    def question(self, request):
        if request.path == "/api/chat":
            raise Response(404)
        post = request.json if request.body else None
        return ask(Address.loopback(self._behind + request.path), 120, post=post)


def test_a_prompt_that_ollama_did_cut_gives_no_label(ollama):
    with OnlyV1(ollama) as proxy:
        seen = observe(proxy.url, TOO_LONG)
    assert seen.usage["input_tokens"] == programs.CONTEXT
    assert seen.label is None and f"context of {programs.CONTEXT} tokens" in seen.opening


def test_an_answer_cut_at_the_cap_names_the_flag(url):
    seen = observe(url, cap=3)
    assert seen.label is None and "--output-tokens" in seen.opening


def test_a_model_that_ollama_lacks_is_refused(ollama):
    with pytest.raises(BatteryError, match="has no model 'smolm2'"):
        observe(ollama, model="smolm2")


def test_nothing_after_a_cut_line_comes_from_the_cache(llama):
    def bodies(noun):
        lines = [f"Rule {n}: {noun} {n * 7} may return item {n * 3} today." for n in range(8)]
        return "\n".join(lines), "\n".join(lines[:1] + lines[2:])

    direct = [ask_directly(llama, body) for body in bodies("client")][1]
    assert direct["timings"]["prompt_n"] < 10, "without the battery, the server reuses it all"
    usage = [observe(llama, body) for body in bodies("buyer")][1].usage
    assert usage["cached_tokens"] > 20 and usage["input_tokens"] - usage["cached_tokens"] > 80


def test_prompts_that_fit_only_one_at_a_time_all_get_a_label(tmp_path):
    inputs = [{"id": word, "text": f"{word} " * 250} for word in ("cat", "dog", "word")]
    with programs.llama_server(tmp_path, "--parallel", "2", "--kv-unified") as url:
        frame = make_frame(battery=battery(url), inputs=inputs, standing={"quorum": 1, "agree": 1})
        done = run(frame, Chat(), Budget(3), only="baseline", parallel="auto")
    assert [record.opening for record in done.records] == [None] * 3
    assert "Context size has been exceeded" in (tmp_path / "llama-server.log").read_text()


def test_one_run_asks_both(shell, ollama, llama):
    small = {
        "interventions": {"ablation": True, "sham": True},
        "standing": {"quorum": 1, "agree": 1},
    }
    shell.frame("ollama", battery=battery(ollama), **small)
    shell.frame("llama", battery=battery(llama), **small)
    done = shell.run()
    assert done.status == 0, done.err
    assert (done.json["made"], done.json["openings"]) == (6, {})
