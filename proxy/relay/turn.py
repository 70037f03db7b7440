"""Work that waits for the end of the event loop's turn, to be done a step at a time for every socket that is ready.

One step's code fits in the CPU's caches and branch predictors, and a whole call's does not. A write also runs the
kernel's TCP stack and wakes another process. So under load, taking all calls through each step together saves a
quarter of the CPU or more. Only the start of a request or response waits: what follows it, such as an event, goes on
at once.
"""

import asyncio
from collections.abc import Callable
from typing import Protocol, cast

from proxy.relay.sockets import HIGH_WATER

# After a read that fills its buffer, uvloop reads again, up to 8 MB in all, before it looks at any other connection.
FULL_READ = 256_000


class Turn:
    def __init__(self) -> None:
        self.lines: list[SocketWire] = []  # with bytes unread
        self.clients: list[SocketWire] = []
        self.writers: list[SocketWire] = []  # with bytes unsent
        self._due = False

    def enter(self, queue: list["SocketWire"], wire: "SocketWire") -> None:
        queue.append(wire)
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self.finish)

    def finish(self) -> None:
        for queue in (self.lines, self.clients):  # responses first, since they free lines
            for wire, data in _taken(queue, lambda wire: wire.take_unread()):
                try:
                    wire.receive(data)
                except Exception as error:  # as in a callback of its own, it costs one connection
                    wire.crash(error)
        self._due = False
        for wire, data in _taken(self.writers, lambda wire: wire.take_unsent()):
            wire.send(data)


def _taken(queue: list["SocketWire"], take: Callable[["SocketWire"], bytes]) -> list[tuple["SocketWire", bytes]]:
    """Taking is a step of its own, because it runs TLS. It never raises."""
    taken = [(wire, take(wire)) for wire in queue]
    queue.clear()
    return taken


class Cipher(Protocol):
    """TLS with no I/O, whose handshake is done. Neither method raises."""

    ended: bool

    def seal(self, data: bytes) -> bytes: ...

    def unseal(self, data: bytes) -> bytes: ...


class SocketWire(asyncio.Protocol):
    """What a client's socket and a line's have in common. Its bytes keep their order, whether or not they wait."""

    _transport: asyncio.Transport

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._unread = self._unsent = b""
        self._paused = False
        self._tls: Cipher | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(HIGH_WATER)

    def crash(self, error: Exception) -> None:
        self._transport.abort()
        asyncio.get_running_loop().call_exception_handler({"message": "a fault in the relay", "exception": error})

    # Reading.

    def receive(self, data: bytes) -> None:
        raise NotImplementedError

    def receive_soon(self, data: bytes, queue: list["SocketWire"]) -> None:
        if not self._unread:
            self._turn.enter(queue, self)
        self._unread += data

    def take_unread(self) -> bytes:
        data, self._unread = self._unread, b""
        return data if self._tls is None else self._tls.unseal(data)

    def pause(self) -> None:
        self._paused = True
        self._transport.pause_reading()

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            self._transport.resume_reading()

    def give_way(self) -> None:
        """Until the event loop's next turn."""
        self._transport.pause_reading()
        asyncio.get_running_loop().call_soon(self._go_on)

    def _go_on(self) -> None:
        if not self._paused:
            self._transport.resume_reading()

    # Writing.

    def write(self, data: bytes) -> None:
        if self._unsent or self._tls is not None:
            self._unsent += data
            data = self.take_unsent()
        self._transport.write(data)

    def write_soon(self, data: bytes) -> None:
        if self._unsent or len(data) > HIGH_WATER:  # backpressure must not wait
            self.write(data)
        else:
            self._unsent = data
            self._turn.enter(self._turn.writers, self)

    def take_unsent(self) -> bytes:
        data, self._unsent = self._unsent, b""
        return data if self._tls is None else self._tls.seal(data)

    def send(self, data: bytes) -> None:
        if data and not self._transport.is_closing():
            self._transport.write(data)

    def flush(self) -> None:
        self.send(self.take_unsent())

    def close(self) -> None:
        self.flush()
        self._transport.close()
