"""What the fakes share: a loopback server that logs its requests, and ways to make it misbehave."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import BaseModel, ConfigDict, ValidationError


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    arrived: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def whole(self):
        return f"{self.path}\n{self.headers}{self.body.decode()}"


@dataclass
class Response(Exception):
    """Return or raise one. `body` is bytes, a generator of bytes, or a value to send as JSON."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        arrived = time.monotonic()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.fake.serve(
            Request(self.command, self.path, self.headers, body, arrived)
        )
        pieces = response.body
        if isinstance(pieces, dict | list):
            pieces = json.dumps(pieces).encode()
        with suppress(OSError):
            self.send_response(response.status)
            for name, value in ({"Content-Type": "application/json"} | response.headers).items():
                self.send_header(name, value)
            if isinstance(pieces, bytes):
                self.send_header("Content-Length", len(pieces))
            self.end_headers()
            for piece in [pieces] if isinstance(pieces, bytes) else pieces:
                self.wfile.write(piece)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Fake:
    """A subclass has `score` for its scoring path, and `question` for the others.

    `calls` has the scoring requests, and `requests` all of them. Set `instead` to a Response, or
    to a function of the request that may give one, to answer scoring calls with it. `changes`
    are merged into each reply that `score` gives.
    """

    scoring_paths = ()
    key = None

    def __init__(self, tls=None):
        self.requests, self.calls, self.instead, self.changes = [], [], None, {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake, self._server.handle_error = self, lambda *_: None
        self._server.socket.listen(128)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.name = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.name}"

    @property
    def env(self):
        """What a battery needs in its environment to use this service."""
        return {}

    @property
    def settings(self):
        """What it needs in the settings file."""
        return ""

    @property
    def frame(self):
        """The parts of a frame that this service reads."""
        return {"battery": self.battery}

    def serve(self, request):
        self.requests.append(request)
        try:
            if request.method == "POST" and self.is_scoring(request):
                return self._scored(request)
            answer = self.question(request)
            return (
                Response(404, {"error": "not found"}) if answer is None else Response(200, answer)
            )
        except Response as refusal:
            return refusal

    def is_scoring(self, request):
        return request.path in self.scoring_paths

    def question(self, request):
        return None

    def invalid(self, error):
        return Response(400, {"error": {"message": str(error)}})

    def bears_key(self, request):
        return self.key is None or request.headers["Authorization"] == f"Bearer {self.key}"

    def _scored(self, request):
        self.calls.append(request)
        if instead := self.instead(request) if callable(self.instead) else self.instead:
            return instead
        if request.headers["Content-Type"] != "application/json":
            return Response(415, {"error": {"message": "the body must be JSON"}})
        try:
            reply = self.score(request)
        except ValidationError as error:
            return self.invalid(error)
        return reply if isinstance(reply, Response) else Response(200, reply | self.changes)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class FastAPIFake(Fake):
    """One that refuses as a FastAPI service does."""

    def invalid(self, error):
        return Response(422, {"detail": json.loads(error.json(include_input=False))})

    def authenticate(self, request):
        if not self.bears_key(request):
            status = 401 if "Authorization" in request.headers else 403
            raise Response(status, {"detail": "Not authenticated"})
