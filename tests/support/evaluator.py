"""A `local-json` service that a test can script, stop and start again."""

import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer

from tests.support.frames import carrying


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        evaluator = self.server.evaluator
        body = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(body) < length:
            return
        self.asked = json.loads(body)
        with evaluator.lock:
            self.number = len(evaluator.arrivals)
            evaluator.arrivals.append(time.monotonic())
            evaluator.at_once += 1
            evaluator.most_at_once = max(evaluator.most_at_once, evaluator.at_once)
        self.is_counted = True
        with suppress(OSError):
            evaluator.script(self)
        self.leave()

    def leave(self):
        with self.server.evaluator.lock:
            self.server.evaluator.at_once -= self.is_counted
        self.is_counted = False

    def score(self, **more):
        self.server.evaluator.scored.append(self.asked["input"])
        answer = {"label": carrying(self.asked["input"])}
        self.reply(200, {"answer": answer, "usage": {"output_tokens": 2}} | more)

    def reply(self, status, document=None, **headers):
        self.leave()
        body = json.dumps(document).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def setup(self):
        self.protocol_version = self.server.evaluator.protocol
        self.disable_nagle_algorithm = not self.server.evaluator.nagle
        self.server.evaluator.connections.append(self.request)
        super().setup()

    def log_message(self, *_):
        pass


class Evaluator:
    """`script` gets each call's Handler. `scored` has the prompts that were answered."""

    def __init__(self, script=Handler.score, *, threads=True, protocol="HTTP/1.1", nagle=False):
        self.script, self.protocol, self.nagle = script, protocol, nagle
        self.arrivals, self.scored, self.connections = [], [], []
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()
        self._server_class = ThreadingHTTPServer if threads else HTTPServer
        # Bound but not listening, this keeps the port from others while the service is down.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]
        self.name = f"127.0.0.1:{self.port}"
        self.battery = {"kind": "local-json", "url": f"http://{self.name}/judge"}
        self._server = None

    def shortest_time_for(self, calls):
        """At least the time from any call's start to that of the one `calls` later.

        Calls must come one at a time. An arrival may be noted late, so this counts from the
        arrival before, which no load can make too short.
        """
        pairs = zip(self.arrivals, self.arrivals[calls + 1 :], strict=False)
        return min(late - early for early, late in pairs)

    def start(self):
        server = self._server_class(("127.0.0.1", self.port), Handler, bind_and_activate=False)
        server.evaluator, server.request_queue_size, server.allow_reuse_port = self, 256, True
        server.handle_error = lambda *_: None
        server.server_bind()
        server.server_activate()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self._server = server

    def stop(self):
        if server := self._server:
            self._server = None
            self._hang_up()
            server.shutdown()
            server.socket.close()
            self._hang_up()

    def _hang_up(self):
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._reservation.close()


class Gate:
    """A script that scores the first `free` calls, and holds the rest until `open`."""

    def __init__(self, free):
        self.free, self._opened = free, threading.Event()
        self.open = self._opened.set

    def __call__(self, call):
        if call.number >= self.free:
            self._opened.wait(60)
        call.score()
