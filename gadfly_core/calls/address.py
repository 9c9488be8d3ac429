"""The guard that every address passes before anything connects to it."""

from dataclasses import dataclass, replace
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from gadfly_core.errors import brief

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_KEPT_AS_WRITTEN = "/%:@!$&'()*+,;=?"
_OWN_DOMAINS = (".local", ".lan", ".internal", ".home.arpa", ".localhost")
_EXAMPLE = "such as http://127.0.0.1:8765"


@dataclass(frozen=True)
class Address:
    """A checked URL. `url` is rebuilt from the parts, so no client can read it another way."""

    scheme: str
    host: str
    port: int
    path: str = ""
    query: str = ""

    @classmethod
    def loopback(cls, url: str) -> "Address":
        """Plain HTTP to this machine. Anything else is a `ValueError(fault, remedy)`."""
        address = cls._parsed(url)
        if not address.is_loopback:
            raise ValueError(
                f"the host {brief(address.host)} is not loopback",
                f"Name 127.0.0.1, localhost or [::1], {_EXAMPLE}.",
            )
        if address.scheme != "http":
            raise ValueError("is not plain http", f"Write an address {_EXAMPLE}.")
        return address

    @classmethod
    def secure(cls, url: str, *, plain_http: bool = False) -> "Address":
        """HTTPS to any host, or plain HTTP to this machine or, if allowed, to one's own network."""
        address = cls._parsed(url)
        if address.scheme == "https" or address.is_loopback:
            return address
        if not _is_own_network(address.host):
            raise ValueError("is plain http to another machine", "Use https.")
        if not plain_http:
            raise ValueError(
                "is plain http to another machine",
                "Use https. Or, if you trust that network with prompts, add: plain_http = true",
            )
        return address

    @classmethod
    def _parsed(cls, url: str) -> "Address":
        # No message repeats the URL, which may hold a password.
        if not url.isprintable() or " " in url or "\\" in url:
            raise ValueError("holds a space, a backslash or a control character", "Remove it.")
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            raise ValueError("has no valid host and port", f"Write one {_EXAMPLE}.") from None
        if "@" in url.partition("?")[0] and ("@" in parts.netloc or not parts.hostname):
            raise ValueError("holds a user or password", "Remove them.")
        lost_port = port == 0 or parts.netloc.endswith(":")  # as from a variable that was not set
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or lost_port:
            raise ValueError("is not an http address with a valid port", f"Write one {_EXAMPLE}.")
        port = port or _DEFAULT_PORTS[parts.scheme]
        return cls(parts.scheme, parts.hostname, port, parts.path, parts.query)

    @property
    def is_loopback(self) -> bool:
        return self.host in _LOOPBACK

    @property
    def proxy(self) -> str:
        """The proxy that HTTPS_PROXY and NO_PROXY choose. Only remote HTTPS goes through one."""
        if self.is_loopback or self.scheme != "https":
            return ""
        from requests.utils import get_environ_proxies

        return get_environ_proxies(self.url).get("https", "")

    @property
    def service(self) -> str:
        """`HOST:PORT`, the same for `localhost` as for `127.0.0.1`."""
        return self._authority("127.0.0.1" if self.host == "localhost" else self.host)

    @property
    def url(self) -> str:
        target = (self.path or "/") + (f"?{self.query}" if self.query else "")
        return f"{self.scheme}://{self._authority(self.host)}{quote(target, _KEPT_AS_WRITTEN)}"

    def joined(self, path: str) -> "Address":
        """This address as a base, with `path` added."""
        return replace(self, path=self.path.rstrip("/") + path)

    def _authority(self, host: str) -> str:
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"


def _is_own_network(host: str) -> bool:
    try:
        number = ip_address(host)
    except ValueError:
        return host.endswith(_OWN_DOMAINS) or ("." not in host and host[0].isalpha())
    return not (number.is_global or number.is_link_local or number.is_unspecified)
