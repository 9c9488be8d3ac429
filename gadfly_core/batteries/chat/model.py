"""One model on one server, and what its calls have shown of it so far."""

from typing import Self

from gadfly_core.batteries.chat.context import ContextWatch
from gadfly_core.batteries.chat.local import LocalServer
from gadfly_core.batteries.chat.options import ChatOptions
from gadfly_core.calls.address import Address
from gadfly_core.providers import CAP_NAMES
from gadfly_core.providers.base import Provider
from gadfly_core.providers.caching import PromptCache
from gadfly_core.providers.chat_completions import ChatCompletions
from gadfly_core.providers.ollama import Ollama
from gadfly_core.providers.servers import Server


class ServedModel:
    """Shared by all the frames that name the model."""

    def __init__(self, server: Server, options: ChatOptions) -> None:
        self.server, self.local = server, LocalServer(server.address, options)
        self.key: str | None = None
        # The hosted services that Gadfly knows refuse a long prompt, once their switches are set.
        self.watch = None if server.known.seller else ContextWatch(self.local)
        self.cache = PromptCache()
        self.has_system_role = True

    def connect(self) -> Self:
        """Read the key, and question a server that the user runs."""
        server, self.key = self.server, self.server.key()
        if server.address.scheme == "http" and not server.known.seller:
            self.local.identify(self.key, own_api=server.known.speaks is ChatCompletions)
            self.watch = ContextWatch(self.local)  # it may now be known to refuse long prompts
        return self

    def provider(
        self, options: ChatOptions, cap: int, schema: dict[str, object] | None
    ) -> Provider:
        known, own_cap = self.server.known, options.cap_name
        is_chat_name = own_cap in ("max_tokens", "max_completion_tokens")
        return (Ollama if self.local.has_ollama_api else known.speaks)(
            options.model,
            min(cap, options.options[own_cap]) if own_cap else cap,
            schema,
            options.temperature,
            options.reasoning,
            {name: value for name, value in options.options.items() if name not in CAP_NAMES},
            own_cap if own_cap and is_chat_name else known.cap_field,
        )

    def address_of(self, provider: Provider) -> Address:
        base = self.local.root if isinstance(provider, Ollama) else self.server.address
        return base.joined(provider.path)
