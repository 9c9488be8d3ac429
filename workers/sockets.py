"""The two ends of a one-way ZeroMQ pipe. Whoever reads binds, so no writer waits to reconnect."""

from collections.abc import Iterator

import zmq

_NOBLOCK = int(zmq.NOBLOCK)
_RECONNECT_MS = 5


class Inbox:
    """`descriptor` turns readable on a new message, but only once `drain` has run dry."""

    def __init__(self, address: str) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PULL)
        self._socket.set(zmq.LINGER, 0)
        self._socket.bind(address)
        self.descriptor: int = self._socket.fileno()

    def drain(self) -> Iterator[bytes]:
        try:
            while True:
                yield self._socket.recv(_NOBLOCK)
        except zmq.Again:
            return

    def close(self) -> None:
        self._socket.close()


class Outbox:
    """Sending never blocks: credit is what bounds the queue."""

    def __init__(self, address: str, linger_ms: int = 0) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PUSH)
        self._socket.set(zmq.LINGER, linger_ms)
        self._socket.set(zmq.SNDHWM, 0)
        self._socket.set(zmq.RECONNECT_IVL, _RECONNECT_MS)
        self._socket.connect(address)

    def send(self, data: bytes) -> None:
        self._socket.send(data)

    def close(self) -> None:
        self._socket.close()


def flush() -> None:
    """Wait, for as long as they linger, until closed outboxes have sent all."""
    zmq.Context.instance().term()
