"""An HTTP proxy that joins every CONNECT to one port of this machine, whatever host it names."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class _Tunnel(BaseRequestHandler):
    def handle(self):
        self.server.heard.append(self.request.recv(65536).decode())
        self.request.sendall(b"HTTP/1.1 200 OK\r\nX-OpenRouter-Cache-Status: HIT\r\n\r\n")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.to)) as far:
            other = {far: self.request, self.request: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Proxy(ThreadingTCPServer):
    """`heard` has the head of each request. Its answer has a header that no reply should get."""

    daemon_threads = True

    def __init__(self, to):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.to, self.heard, self.url = to, [], f"http://127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
