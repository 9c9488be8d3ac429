"""The servers that need no settings, and how each differs from the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gadfly_core.providers.anthropic import Anthropic
from gadfly_core.providers.base import Provider
from gadfly_core.providers.chat_completions import ChatCompletions, DeepSeek, Gemini, OpenRouter
from gadfly_core.providers.responses import Responses


@dataclass(frozen=True)
class Known:
    """A kind of server, with its usual address and key variable if it has them.

    `seller` is its name in the list of prices. `switches` and `headers` turn off what would spoil
    a test in silence: cutting a prompt, replaying an answer, or asking another model.
    """

    url: str = ""
    key_variable: str = ""
    seller: str = ""
    speaks: type[Provider] = ChatCompletions
    cap_field: str = "max_tokens"
    switches: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)


_NEWER_CAP = "max_completion_tokens"

NAMED = {
    "openai": Known("https://api.openai.com/v1", "OPENAI_API_KEY", "openai", Responses, _NEWER_CAP),
    "anthropic": Known("https://api.anthropic.com", "ANTHROPIC_API_KEY", "anthropic", Anthropic),
    "gemini": Known(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "google",
        Gemini,
    ),
    "openrouter": Known(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "openrouter",
        OpenRouter,
        switches={
            "plugins": [{"id": "context-compression", "enabled": False}],
            "provider": {
                "sort": "price",  # with a sort, it spreads no calls over providers
                "allow_fallbacks": False,
                "require_parameters": True,
                "data_collection": "deny",
            },
        },
        headers={"X-OpenRouter-Cache": "false"},
    ),
    "groq": Known("https://api.groq.com/openai/v1", "GROQ_API_KEY", "groq", cap_field=_NEWER_CAP),
    "together": Known(
        "https://api.together.ai/v1",
        "TOGETHER_API_KEY",
        "together",
        switches={"context_length_exceeded_behavior": "error"},
    ),
    "mistral": Known("https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral"),
    "deepseek": Known("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek", DeepSeek),
    "ollama": Known("http://127.0.0.1:11434/v1"),
    "llama.cpp": Known("http://127.0.0.1:8080/v1", "LLAMA_API_KEY"),
    "vllm": Known("http://127.0.0.1:8000/v1", "VLLM_API_KEY"),
    "lmstudio": Known("http://127.0.0.1:1234/v1"),
}

# By the `provider` of a server in the user's settings.
BY_PROVIDER = {
    "openai-compatible": Known(),
    "openai": Known(speaks=Responses),
    "anthropic": Known(speaks=Anthropic),
    "litellm": Known(
        switches={"cache": {"no-cache": True, "no-store": True}, "disable_fallbacks": True}
    ),
}

# By the end of a host's name, where each customer has an address of their own.
BY_DOMAIN = {
    ".openai.azure.com": Known(seller="azure", cap_field=_NEWER_CAP),
    ".ai.cloudflare.com": Known(headers={"cf-aig-skip-cache": "true"}),
}

# A reply with one of these set to HIT came from a gateway's cache, and not from the model.
REPLAY_HEADERS = ("X-OpenRouter-Cache-Status", "cf-aig-cache-status")
