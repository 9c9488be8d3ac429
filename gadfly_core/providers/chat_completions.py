"""OpenAI's Chat Completions, which nearly every server and gateway speaks."""

from gadfly_core._support.members import given, member, served_at, text_at
from gadfly_core.providers.base import (
    Fields,
    Provider,
    function_tools,
    openai_usage,
    served_via,
    text_of,
    tool_calls_of,
)
from gadfly_core.types import Completion, Request

_WHOLE = ("stop", "tool_calls", "eos")


class ChatCompletions(Provider):
    path = "/chat/completions"

    def fields(self, request: Request) -> Fields:
        form = {"name": "observation", "strict": True, "schema": self.schema}
        holds = self.schema and "response_format" not in self.options
        return given(
            model=self.model,
            messages=request.messages,
            tools=function_tools(request),
            response_format={"type": "json_schema", "json_schema": form} if holds else None,
            temperature=self.temperature,
            reasoning_effort=self.reasoning,
        ) | {self.cap_field: self.cap}

    def completion(self, reply: object) -> Completion:
        choice = member(reply, "choices", 0)
        message, ending = member(choice, "message"), text_at(choice, "finish_reason")
        refusal = text_at(message, "refusal")
        by = served_at(reply, "provider") or served_at(reply, "system_fingerprint")
        return Completion(
            refusal or text_of(member(message, "content")),
            tool_calls_of(message),
            "refusal" if refusal else "stop" if ending in _WHOLE else ending,
            openai_usage(member(reply, "usage"), "prompt_tokens", "completion_tokens"),
            served_via(served_at(reply, "model"), by),
            text_at(message, "reasoning_content") or text_at(message, "reasoning"),
        )


class OpenRouter(ChatCompletions):
    """It passes Anthropic's cache marks on."""

    def cache_mark(self) -> Fields:
        is_claude = (self.model or "").startswith("anthropic/")
        return {"cache_control": {"type": "ephemeral"}} if is_claude else {}


class Gemini(ChatCompletions):
    """It refuses a past tool call that has no signature. This one stands for a written-out call."""

    def fields(self, request: Request) -> Fields:
        signature = {"google": {"thought_signature": "skip_thought_signature_validator"}}
        messages = [
            {**message, "tool_calls": [{"extra_content": signature} | call for call in calls]}
            if (calls := message.get("tool_calls"))
            else message
            for message in request.messages
        ]
        return super().fields(request) | {"messages": messages}


class DeepSeek(ChatCompletions):
    """It takes no schema, and refuses a past tool call with no `reasoning_content`."""

    def fields(self, request: Request) -> Fields:
        messages = [
            {"reasoning_content": "", **message} if message.get("tool_calls") else message
            for message in request.messages
        ]
        form = {"type": "json_object"} if self.schema else None
        return super().fields(request) | given(messages=messages, response_format=form)
