"""One-off questions to a service before a run, such as its limits."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gadfly_core.calls.address import Address
from gadfly_core.calls.wire import REPLY_BYTES, HTTPReply, json_object


def ask(
    address: Address,
    timeout: float = 10,
    headers: Mapping[str, str] | None = None,
    post: object = None,
) -> dict[str, Any] | None:
    """The JSON object at the address, or None if it does not give one in time."""
    reply = fetch(address, timeout, headers, post)
    return json_object(reply.body) if reply and reply.status == 200 else None


def fetch(
    address: Address, timeout: float, headers: Mapping[str, str] | None, post: Any = None
) -> HTTPReply | None:
    """With `post`, that value is sent as JSON. No redirect is followed."""
    from ssl import get_default_verify_paths

    import requests

    request = requests.Request("GET" if post is None else "POST", address.url, headers, json=post)
    route: dict[str, Any] = {
        "proxies": {"https": address.proxy} if address.proxy else {},
        "verify": get_default_verify_paths().cafile or True,
    }
    replies: list[HTTPReply] = []

    def exchange() -> None:
        with suppress(requests.RequestException, ValueError), requests.Session() as session:
            session.trust_env = False
            # The adapter, unlike the session, never reads the body of a redirect.
            send = session.get_adapter(address.url).send
            with send(session.prepare_request(request), True, timeout, **route) as response:
                body = b""
                for chunk in response.iter_content(1 << 16):
                    if len(body := body + chunk) > REPLY_BYTES:
                        return
            replies.append(HTTPReply(response.status_code, body))

    # requests limits each read, not the whole exchange, so the deadline is kept from outside.
    asking = threading.Thread(target=exchange, daemon=True)
    asking.start()
    asking.join(timeout)
    return replies[0] if replies else None
