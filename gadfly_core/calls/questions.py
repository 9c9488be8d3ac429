"""One-off questions to a service before a run, such as its limits."""

import json
import threading
from collections.abc import Mapping
from typing import Any

from gadfly_core.calls.address import Address
from gadfly_core.calls.wire import REPLY_BYTES


def ask(
    address: Address,
    timeout: float = 10,
    headers: Mapping[str, str] | None = None,
    post: object = None,
) -> dict[str, Any] | None:
    """The JSON object at the address, or None if it does not give one in time.

    With `post`, that value is sent as JSON. No proxy is used and no redirect is followed.
    """
    answers: list[dict[str, Any]] = []
    # requests limits each read, not the whole exchange, so the deadline is kept from outside.
    asking = threading.Thread(
        target=_fetch, args=(address, timeout, headers, post, answers), daemon=True
    )
    asking.start()
    asking.join(timeout)
    return answers[0] if answers else None


def _fetch(
    address: Address,
    timeout: float,
    headers: Mapping[str, str] | None,
    post: Any,
    answers: list[dict[str, Any]],
) -> None:
    import requests

    try:
        with requests.Session() as session:
            session.trust_env = False
            request = requests.Request("GET" if post is None else "POST", address.url, headers)
            request.json = post
            # The adapter, unlike the session, never reads the body of a redirect.
            response = session.get_adapter(address.url).send(
                session.prepare_request(request), stream=True, timeout=timeout
            )
            with response:
                body = b""
                for chunk in response.iter_content(1 << 16):
                    if len(body := body + chunk) > REPLY_BYTES:
                        return
        if response.status_code == 200 and isinstance(answer := json.loads(body), dict):
            answers.append(answer)
    except (requests.RequestException, ValueError, RecursionError):
        return
