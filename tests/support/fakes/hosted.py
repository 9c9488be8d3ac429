"""Hosted chat services, one for each wire, that refuse what the real ones refuse.

    fake = start(FakeMessages(lambda chat: "Yes." if "30 days" in chat.system else "No."))
    shell("sweep", "prompt.md", "--model", fake.model, ...)
    assert fake.chats[0].turns == [{"role": "user", "content": "May I?"}]

A word is a token.
"""

import json
from dataclasses import dataclass
from typing import NamedTuple

from tests.support.fakes import hosted_shapes as shapes
from tests.support.fakes.service import Fake, Response
from tests.support.frames import carrying

LEAST_CACHED = 512


@dataclass
class Chat:
    """A request, whichever wire it came by. `turns` and `tools` are as a `Request` has them."""

    system: str
    turns: list
    tools: list
    cap: int
    has_schema: bool
    marked: str | None  # the text up to a cache mark

    @property
    def text(self):
        """All that the model reads."""
        tools = [json.dumps(self.tools, ensure_ascii=False)] if self.tools else []
        return "\n".join([*tools, self.system, *(turn["content"] or "" for turn in self.turns)])


class Calls(NamedTuple):
    """An answer that calls a tool."""

    name: str
    arguments: dict
    text: str = ""


def usual_answer(chat):
    label = carrying(chat.text)
    return json.dumps({"label": label}) if chat.has_schema else f"I would say {label}."


class FakeHosted(Fake):
    """`answer` takes a Chat, and gives text, Calls or a Response. `chats` is the log.

    It is the server `name` in the settings. With `price`, dollars for a million tokens in and out.
    """

    base, models, context, has_credit = "/v1", ("big-1", "small-1", "gpt-6-luna"), 100_000, True
    ignored = ()  # a gateway's own fields

    def __init__(self, answer=usual_answer, *, name=None, price=None, tls=None):
        super().__init__(tls)
        self.answer, self.price, self.chats, self.cache = answer, price, [], set()
        self.server = name or self.server
        self.key = f"sk-{self.server}-0123456789abcdefghij"
        self.variable = f"TEST_KEY_{self._server.server_port}"
        self.model = f"{self.server}/{self.models[0]}"
        self.battery = {"kind": "chat", "server": self.server, "model": self.models[0]}

    @property
    def env(self):
        return {self.variable: self.key}

    @property
    def settings(self):
        table = f'[servers."{self.server}"]\nprovider = "{self.provider}"\n'
        table += f'url = "{self.url}{self.base}"\nkey_env = "{self.variable}"\n'
        if self.price:
            table += '[prices."{}"]\ninput = {}\noutput = {}\n'.format(self.model, *self.price)
        return table

    def invalid(self, error):
        first = error.errors()[0]
        return self.refusal(400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    def refusal(self, status, message, code=None):
        error = {"message": message, "type": "invalid_request_error", "code": code}
        return Response(status, {"error": error})

    def score(self, request):
        if not self.bears_key(request):
            said = f"Incorrect API key provided: {request.headers['Authorization']}"
            return self.refusal(401, said, "invalid_api_key")
        asked = self.shape(request)(
            **{k: v for k, v in request.json.items() if k not in self.ignored}
        )
        if asked.model not in self.models:
            return self.refusal(404, f"The model {asked.model} does not exist.", "model_not_found")
        if not self.has_credit:
            return self.out_of_credit()
        self.chats.append(chat := self.chat(request.json))
        self._require_results(chat.turns)
        if (read := len(chat.text.split())) > self.context:
            return self.too_long(read)
        if isinstance(answer := self.answer(chat), Response):
            return answer
        text, call = (answer.text, answer) if isinstance(answer, Calls) else (answer, None)
        if is_cut := len(words := text.split()) > chat.cap:
            text, call = " ".join(words[: chat.cap]), None
        counts = read, min(len(words) or 1, chat.cap), *self._cached(chat.marked)
        return {"id": f"r{len(self.calls)}", "model": asked.model} | self.reply(
            text, call, is_cut, *counts
        )

    def out_of_credit(self):
        return self.refusal(429, "You exceeded your current quota.", "credit_balance_exhausted")

    def too_long(self, tokens):
        said = f"Your input of {tokens} tokens is more than this model takes."
        return self.refusal(400, said, "context_length_exceeded")

    def _require_results(self, turns):
        awaited = set()
        for turn in [*turns, {"role": "user"}]:
            is_result = turn["role"] == "tool"
            if turn["tool_call_id"] not in awaited if is_result else awaited:
                raise self.refusal(400, "Each tool call must be followed by its result.")
            awaited -= {turn.get("tool_call_id")}
            awaited |= {call["id"] for call in turn.get("tool_calls", ())}

    def _cached(self, marked):
        """The tokens read from the cache, and those written to it."""
        if (tokens := len((marked or "").split())) < LEAST_CACHED:
            return 0, 0
        was_there = marked in self.cache
        self.cache.add(marked)
        return (tokens, 0) if was_there else (0, tokens)


def _text(content):
    return content if not isinstance(content, list) else "".join(p.get("text", "") for p in content)


def _call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _chat(messages, tools, cap, schema):
    turns = [message | {"content": _text(message.get("content"))} for message in messages]
    marks = (
        at
        for at, message in enumerate(messages)
        if isinstance(parts := message.get("content"), list)
        and any(part.keys() & {"cache_control", "prompt_cache_breakpoint"} for part in parts)
    )
    end = max(marks, default=-1) + 1
    marked = " ".join([json.dumps(tools), *(turn["content"] or "" for turn in turns[:end])])
    system = turns.pop(0)["content"] if turns[0]["role"] in ("system", "developer") else ""
    return Chat(system, turns, tools, cap or 10**9, bool(schema), marked if end else None)


class FakeCompletions(FakeHosted):
    """Chat Completions."""

    server, provider, scoring_paths = "gateway", "openai-compatible", ("/v1/chat/completions",)

    def shape(self, request):
        return shapes.Completions

    def chat(self, body):
        tools = [tool["function"] for tool in body.get("tools", ())]
        cap = body.get("max_tokens") or body.get("max_completion_tokens")
        return _chat(body["messages"], tools, cap, body.get("response_format"))

    def reply(self, text, call, is_cut, read, written, cached, cache_written):
        message = {"role": "assistant", "content": text or None, "refusal": None}
        if call:
            message["tool_calls"] = [_call("call_new", call.name, json.dumps(call.arguments))]
        ending = "length" if is_cut else "tool_calls" if call else "stop"
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": cache_written},
        }
        choice = {"index": 0, "finish_reason": ending, "message": message}
        return {"object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}


class FakeResponses(FakeHosted):
    """OpenAI's Responses."""

    server, provider, scoring_paths = "responses", "openai", ("/v1/responses",)

    def shape(self, request):
        is_new = request.json.get("model", "").startswith("gpt-6")
        return shapes.CachingResponses if is_new else shapes.Responses

    def chat(self, body):
        messages = (
            [{"role": "system", "content": body["instructions"]}] if "instructions" in body else []
        )
        for item in body["input"]:
            if item.get("type") == "function_call":
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": None})
                call = _call(item["call_id"], item["name"], item["arguments"])
                messages[-1]["tool_calls"] = [*messages[-1].get("tool_calls", ()), call]
            elif item.get("type") == "function_call_output":
                messages.append(
                    {"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}
                )
            else:
                messages.append(item)
        tools = [{k: v for k, v in tool.items() if k != "type"} for tool in body.get("tools", ())]
        return _chat(
            messages, tools, body.get("max_output_tokens"), body.get("text", {}).get("format")
        )

    def reply(self, text, call, is_cut, read, written, cached, cache_written):
        status = "incomplete" if is_cut else "completed"
        output = [{"type": "reasoning", "id": "rs_1", "summary": []}]
        if text:
            part = {"type": "output_text", "text": text, "annotations": []}
            output.append(
                {
                    "type": "message",
                    "id": "msg_1",
                    "role": "assistant",
                    "status": status,
                    "content": [part],
                }
            )
        if call:
            made = {
                "call_id": "call_new",
                "name": call.name,
                "arguments": json.dumps(call.arguments),
            }
            output.append({"type": "function_call", "id": "fc_1"} | made)
        return {
            "object": "response",
            "created_at": 1,
            "status": status,
            "error": None,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": read,
                "input_tokens_details": {
                    "cached_tokens": cached,
                    "cache_write_tokens": cache_written,
                },
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": read + written,
            },
        }


class FakeMessages(FakeHosted):
    """Anthropic's Messages."""

    server, provider, base, scoring_paths = "messages", "anthropic", "", ("/v1/messages",)

    def shape(self, request):
        versions = {"2026-10-21": shapes.Messages, "2023-06-01": shapes.SampledMessages}
        if (version := request.headers["anthropic-version"]) not in versions:
            raise self.refusal(400, "anthropic-version: header is required")
        return versions[version]

    def refusal(self, status, message, code=None):
        kinds = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}
        return Response(
            status, {"type": "error", "error": {"type": kinds[status], "message": message}}
        )

    def out_of_credit(self):
        return self.refusal(400, "Your credit balance is too low to access the Anthropic API.")

    def too_long(self, tokens):
        return self.refusal(400, f"prompt is too long: {tokens} tokens > {self.context} maximum")

    def chat(self, body):
        messages = [{"role": "system", "content": body["system"]}] if "system" in body else []
        for turn in body["messages"]:
            blocks = turn["content"] if isinstance(turn["content"], list) else []
            results = [block for block in blocks if block["type"] == "tool_result"]
            uses = [block for block in blocks if block["type"] == "tool_use"]
            if results and len(results) != len(messages[-1].get("tool_calls", ())):
                raise self.refusal(400, "Each tool_use needs a tool_result in the next message.")
            if uses:
                calls = [_call(use["id"], use["name"], json.dumps(use["input"])) for use in uses]
                turn = turn | {"content": _text(blocks) or None, "tool_calls": calls}
            messages += [
                {"role": "tool", "tool_call_id": one["tool_use_id"], "content": one["content"]}
                for one in results
            ] or [turn]
        tools = [
            {"parameters" if key == "input_schema" else key: value for key, value in tool.items()}
            for tool in body.get("tools", ())
        ]
        return _chat(
            messages, tools, body["max_tokens"], body.get("output_config", {}).get("format")
        )

    def reply(self, text, call, is_cut, read, written, cached, cache_written):
        content = [{"type": "text", "text": text}] if text else []
        if call:
            content.append(
                {"type": "tool_use", "id": "call_new", "name": call.name, "input": call.arguments}
            )
        return {
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": "max_tokens" if is_cut else "tool_use" if call else "end_turn",
            "usage": {
                "input_tokens": read - cached - cache_written,
                "output_tokens": written,
                "cache_read_input_tokens": cached,
                "cache_creation_input_tokens": cache_written,
            },
        }


WIRES = (FakeCompletions, FakeResponses, FakeMessages)
