"""A `local-json` service with a fixed number of slots and a fixed latency. Later calls queue."""

import asyncio
import heapq
import re
import socket
import sys

REPLY = b'{"answer": {"label": "grant"}, "usage": {"output_tokens": 3}}'
_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(REPLY), REPLY)
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


class Slotted(asyncio.Protocol):
    def __init__(self, free_at: list[float], latency: float) -> None:
        self._free_at, self._latency = free_at, latency
        self._received = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        head, _, body = self._received.partition(b"\r\n\r\n")
        if (length := _LENGTH.search(head)) and len(body) >= int(length[1]):
            self._received, loop = b"", asyncio.get_running_loop()
            done = max(loop.time(), self._free_at[0]) + self._latency
            heapq.heapreplace(self._free_at, done)
            loop.call_at(done, self._transport.write, _RESPONSE)


async def serve(slots: int, latency: float) -> None:
    free_at, listener = [0.0] * slots, socket.create_server(("127.0.0.1", 0))
    server = await asyncio.get_running_loop().create_server(
        lambda: Slotted(free_at, latency), sock=listener, backlog=1024
    )
    print(listener.getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1]), float(sys.argv[2])))
