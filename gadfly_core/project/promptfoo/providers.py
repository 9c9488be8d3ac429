"""A configuration's first provider, as a project's model, options and tools."""

import json
import re
from typing import Any

from gadfly_core._support.members import as_list, given, member, text_at
from gadfly_core.documents.cases.checks import FILE
from gadfly_core.errors import brief, plain
from gadfly_core.project.promptfoo.carried import Carried
from gadfly_core.providers import merged

_TOOLS = "gadfly-tools.json"
_SERVERS = {"google": "gemini", "togetherai": "together", "llama": "llama.cpp"} | {
    name: name
    for name in ("openai", "anthropic", "openrouter", "groq", "mistral", "deepseek", "ollama")
}
_CHAT_APIS = ("chat", "messages", "responses")
_OTHER_APIS = ("assistant", "completion", "embedding", "embeddings", "image", "realtime", "live")
_ADDRESSES = ("apiBaseUrl", "apiHost")
_SECRET_IN_A_URL = re.compile(r"(?<=//)[^/]*@|\?.*")
_RENAMED = {"maxOutputTokens": "max_tokens", "topP": "top_p", "stopSequences": "stop"}
_EVERYWHERE = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "tool_choice")
_ON_CHAT = ("stop", "seed", "frequency_penalty", "presence_penalty", "parallel_tool_calls")
_SENT = {
    "openai": ("max_output_tokens", "reasoning", "parallel_tool_calls"),
    "anthropic": ("top_k", "thinking", "stop_sequences"),
    "ollama": (*_ON_CHAT, "top_k", "num_ctx", "num_predict", "repeat_penalty", "think"),
}


def carry_provider(carried: Carried, *, is_replaced: bool) -> None:
    """If the user names who answers, only the tools are carried."""
    written = carried.config.get("providers", carried.config.get("targets"))
    for name, label, config in map(_parts, _items(carried, written)):
        shown = f"the provider {brief(label or _SECRET_IN_A_URL.sub('', name))}"
        if "tools" in config and "tools" not in carried.keys:
            _carry_tools(carried, config["tools"])
        if is_replaced:
            carried.leave(shown, "you named who answers")
        elif "model" in carried.keys:
            carried.leave(shown, "a project has one model, and --model tries another")
        elif model := _model(carried, name, config, shown):
            carried.keys["model"] = model
            carried.keys |= given(options=_options(carried, model, config) or None)


def carry_grader(carried: Carried, written: object) -> None:
    name, _, config = _parts(member(written, "text") or written)
    shown = f"the grader {brief(_SECRET_IN_A_URL.sub('', name))}"
    if model := _model(carried, name, config, shown):
        carried.keys["grader"] = model
        for key in config:
            carried.leave(f"the grader's `{plain(key)}`", "a grader is sent no options")


def _items(carried: Carried, written: object) -> list[Any]:
    return [each for one in as_list(written) for each in as_list(carried.loaded(one))]


def _parts(provider: object) -> tuple[str, str, dict[str, Any]]:
    """Its id, label and config."""
    if not isinstance(provider, dict):
        return str(provider), "", {}
    name = provider.get("id")
    if name is None and len(provider) == 1:
        ((name, provider),) = provider.items()
    return str(name), text_at(provider, "label"), _named(member(provider, "config"))


def _named(table: object) -> dict[str, Any]:
    return {str(key): value for key, value in table.items()} if isinstance(table, dict) else {}


def _model(carried: Carried, name: str, config: dict[str, Any], shown: str) -> str | None:
    maker, *rest = name.split(":")
    rest = rest[1:] if len(rest) > 1 and rest[0] in _CHAT_APIS else rest
    variables = _named(carried.config.get("env"))
    moved = (f"{maker.upper()}_{end}" for end in ("BASE_URL", "API_BASE_URL", "API_HOST"))
    if config.keys() & set(_ADDRESSES) or not set(moved).isdisjoint(variables):
        why = "it has its own address. Put that under [servers.NAME] in your settings"
    elif maker not in _SERVERS or not rest or rest[0] in _OTHER_APIS:
        why = (
            "it is no chat model that Gadfly knows. Your own code can answer, as `app` or `command`"
        )
    else:
        return f"{_SERVERS[maker]}/{':'.join(rest)}"
    carried.leave(shown, why)
    return None


def _options(carried: Carried, model: str, config: dict[str, Any]) -> dict[str, Any]:
    server = model.partition("/")[0]
    sent = (*_EVERYWHERE, *_SENT.get(server, (*_ON_CHAT, "reasoning_effort", "response_format")))
    options: dict[str, Any] = {}
    for key, written in config.items():
        key, value = _RENAMED.get(key, key), carried.loaded(written)
        if server == "openai" and (fields := _for_responses(key, value)):
            options = merged(options, fields)
        elif key == "passthrough" and isinstance(value, dict):
            options = merged(options, value)
        elif key in sent and value is not None:
            options[key] = value
        elif key.startswith("apiKey"):
            carried.leave(f"the provider's `{key}`", "a project holds no key")
        elif key != "tools":
            carried.leave(f"the provider's `{plain(key)}`", f"Gadfly sends {server} no such option")
    if "temperature" not in options and server in ("openai", "anthropic"):
        carried.leave(
            "promptfoo's own default, a temperature of 0",
            "if your app sends one, put it under [options]",
        )
    return options


def _for_responses(key: str, value: Any) -> dict[str, Any] | None:
    """An option of Chat Completions, in the words of the wire that OpenAI is asked by."""
    match key, value:
        case "reasoning_effort", _:
            return {"reasoning": {"effort": value}}
        case "verbosity", _:
            return {"text": {"verbosity": value}}
        case "response_format", {"json_schema": dict(schema)}:
            return {"text": {"format": {"type": "json_schema", **schema}}}
        case "response_format", dict():
            return {"text": {"format": value}}
        case "tool_choice", {"function": dict(function)}:
            return {key: {"type": "function", **function}}
    return None


def _carry_tools(carried: Carried, written: object) -> None:
    tools = _items(carried, written)
    if not all(isinstance(tool, dict) for tool in tools):
        carried.leave("the provider's `tools`", "they are not in YAML or JSON")
    elif isinstance(written, str) and written.startswith(FILE):
        carried.keys["tools"] = carried.name_of(carried.found(written)[0])
    elif tools:
        carried.keys["tools"] = _TOOLS
        carried.files[_TOOLS] = json.dumps(tools, indent=2, ensure_ascii=False) + "\n"
