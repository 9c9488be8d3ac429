"""The two ends of a one-way ZeroMQ pipe. Whoever reads binds, so no writer waits to reconnect."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import zmq

from gadfly_worker.messages import Codec, Message
from gadfly_worker.socket_folder import COORDINATOR, SocketFolder

_EVENTS = int(zmq.EVENTS)
_RECONNECT_MS, _LINGER_MS = 5, 200


@cache
def _context() -> "zmq.Context[zmq.Socket[bytes]]":
    context = zmq.Context()
    # The first socket starts ZeroMQ's I/O thread, which inherits the policy. Waking it then does
    # not interrupt the thread that sends, and no other thread or process is left with the policy.
    with suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            context.socket(zmq.PUSH).close()
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    return context


class Inbox:
    """`descriptor` turns readable on a new message, but only once `drain` has run dry."""

    def __init__(self, address: str) -> None:
        self._socket: zmq.Socket[bytes] = _context().socket(zmq.PULL)
        self._socket.set(zmq.LINGER, 0)
        self._socket.bind(address)
        self.descriptor: int = self._socket.fileno()

    def drain(self) -> Iterator[bytes]:
        while self._socket.get(_EVENTS):
            yield self._socket.recv()

    def close(self) -> None:
        self._socket.close()


class Outbox:
    """Sending never blocks: credit is what bounds the queue."""

    def __init__(self, address: str) -> None:
        self._socket: zmq.Socket[bytes] = _context().socket(zmq.PUSH)
        self._socket.set(zmq.LINGER, _LINGER_MS)
        self._socket.set(zmq.SNDHWM, 0)
        self._socket.set(zmq.RECONNECT_IVL, _RECONNECT_MS)
        self._socket.connect(address)

    def send(self, data: bytes) -> None:
        self._socket.send(data)

    def close(self) -> None:
        self._socket.close()


class Link:
    """A worker's two pipes, to and from its coordinator."""

    def __init__(self, folder: SocketFolder, name: str) -> None:
        self._name, self._codec = name, Codec(folder.invocation)
        self._outbox, self.inbox = Outbox(folder.address(COORDINATOR)), Inbox(folder.address(name))

    def send(self, message: Message) -> None:
        self._outbox.send(self._codec.encode(self._name, message))

    def receive(self) -> list[Message]:
        return [found[1] for data in self.inbox.drain() if (found := self._codec.decode(data))]

    def close(self) -> None:
        """Waits a moment, until all is sent."""
        self.inbox.close()
        self._outbox.close()
        _context().term()
