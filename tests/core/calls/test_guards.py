"""The guards on every request, for scoring calls (libcurl) and one-off questions (requests)."""

import gzip
import json
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from gadfly_core.batteries.local_json import LocalJSON
from gadfly_core.calls.address import Address
from gadfly_core.calls.questions import ask
from gadfly_core.calls.wire import REPLY_BYTES
from tests.support.frames import make_frame

ANSWER = json.dumps({"answer": {"label": "grant"}}).encode()
HUGE = ANSWER + b" " * REPLY_BYTES


def scoring(url, timeout):
    frame = make_frame(battery={"kind": "local-json", "url": url, "timeout": timeout})
    seen = LocalJSON().observe(frame, "text", 64)
    assert bool(seen.label) != bool(seen.opening)
    return seen.label


def questioning(url, timeout):
    found = ask(Address.loopback(url), timeout)
    return found and found["answer"]["label"]


@pytest.fixture(params=[scoring, questioning])
def client(request):
    return lambda url, timeout=30: request.param(url, timeout)


@contextmanager
def raw_server(respond):
    """Gives a URL, and the requests that came. `respond` gets `send`, and an event for the end."""
    requests, ended = [], threading.Event()

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    requests.append(connection.recv(65536))
                    respond(connection.sendall, ended)
                    while connection.recv(65536):
                        pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/judge", requests
        finally:
            ended.set()


def response(body, *headers, status="200 OK"):
    return "\r\n".join([f"HTTP/1.1 {status}", *headers, "", ""]).encode() + body


def sized(body, *headers, status="200 OK"):
    return response(body, f"Content-Length: {len(body)}", *headers, status=status)


def chunked(body):
    return response(b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body), "Transfer-Encoding: chunked")


def compressed(body):
    return sized(gzip.compress(body), "Content-Encoding: gzip")


def sending(data):
    return lambda send, _: send(data)


@pytest.mark.parametrize("form", [sized, chunked, compressed])
@pytest.mark.parametrize(
    ("body", "label"), [(ANSWER, "grant"), (HUGE, None)], ids=["small", "huge"]
)
def test_the_size_cap_holds_in_every_form(client, form, body, label):
    with raw_server(sending(form(body))) as (url, _):
        assert client(url) == label


@pytest.mark.parametrize("sent_at_once", [0, 10, len(sized(ANSWER)) - len(ANSWER) + 2])
def test_a_reply_that_drips_is_cut_off_at_the_deadline(client, sent_at_once):
    whole = sized(ANSWER)

    def drip(send, ended):
        send(whole[:sent_at_once])
        for at in range(sent_at_once, len(whole)):
            ended.wait(0.1)
            send(whole[at : at + 1])

    with raw_server(drip) as (url, _):
        assert client(url, 0.3) is None


def test_a_server_that_never_answers_is_left_at_the_deadline(client):
    with raw_server(lambda _, ended: ended.wait()) as (url, _):
        assert client(url, 0.2) is None


@pytest.mark.parametrize("status", ["302 Found", "307 Temporary Redirect"])
def test_no_redirect_is_followed(client, status):
    with raw_server(sending(sized(ANSWER))) as (elsewhere, followed):
        redirect = sized(ANSWER, f"Location: {elsewhere}", status=status)
        with raw_server(sending(redirect)) as (url, _):
            assert (client(url), followed) == (None, [])


def test_no_proxy_and_no_netrc_is_used(client, monkeypatch, tmp_path):
    (tmp_path / ".netrc").write_text("default login me password secret\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    with raw_server(sending(b"")) as (proxy, proxied):
        for name in ("http_proxy", "all_proxy", "no_proxy"):
            for spelt in (name, name.upper()):
                monkeypatch.setenv(spelt, "" if name == "no_proxy" else proxy)
        with raw_server(sending(sized(ANSWER))) as (url, requests):
            assert (client(url, 5), proxied) == ("grant", [])
    assert b"authorization" not in requests[0].lower()


@pytest.mark.parametrize("reply", [b"not HTTP\r\n\r\n", sized(b"[]"), sized(b"[" * 100_000)])
def test_what_is_no_json_object_gives_nothing(client, reply):
    with raw_server(sending(reply)) as (url, _):
        assert client(url, 2) is None
