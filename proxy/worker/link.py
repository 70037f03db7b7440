"""The link between the relay process and its worker: a socket pair that carries typed, length-prefixed messages."""

import asyncio
import contextlib
import os
import pickle
import signal
import socket
import struct
import sys
from collections.abc import Awaitable, Callable
from enum import IntEnum
from typing import NamedTuple, Self

import msgspec

from proxy.config import Config, Options
from shadow.mirror.side import Primary

FD_VARIABLE = "SIDECANARY_LINK_FD"
MAX_MESSAGE = 16 * 2**20
HEADER = struct.Struct("!BI")  # kind, length
PR_SET_PDEATHSIG = 1


class Kind(IntEnum):
    HELLO = 1  # to the worker: first, and again after each reload
    EXPOSITION = 2  # from the worker
    GLIMPSES = 3  # to the worker: a batch of production's calls, for traffic drift
    COPY = 4  # to the worker
    RESULT = 5  # from the worker: a copy's number, and what became of it


class Loaded(NamedTuple):
    """The config in use. Only the relay process reads the file, so the two processes never run on different ones."""

    config: Config
    fault: str | None = None  # why the latest reload failed
    unapplied: tuple[str, ...] = ()  # keys whose change awaits a restart


class Hello(NamedTuple):
    """Sent here because any process of the same user can read a command line or an environment.

    It is pickled, since validating the config again could fail on a file that has changed. Nothing that the worker
    sends is unpickled.
    """

    options: Options
    door_url: str
    secret: str
    loaded: Loaded


class Copy(msgspec.Struct):
    """A call for a mirror to send again."""

    number: int
    mirror: str
    door_url: str
    primary: Primary


class Messages:
    """Either end of the link."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def over(cls, end: socket.socket) -> Self:
        return cls(*await asyncio.open_unix_connection(sock=end))

    async def send(self, kind: Kind, payload: bytes) -> None:
        """Waits while the other end is behind. Does nothing once it has gone, which `receive` reports."""
        if len(payload) > MAX_MESSAGE:
            raise ValueError(f"a message of {len(payload)} bytes is past the link's limit of {MAX_MESSAGE}")
        if not self._writer.is_closing():
            self._writer.write(HEADER.pack(kind, len(payload)) + payload)
            with contextlib.suppress(OSError):
                await self._writer.drain()

    async def receive(self) -> tuple[Kind, bytes] | None:
        """None when the other end has gone, or has sent what is no message."""
        try:
            number, length = HEADER.unpack(await self._reader.readexactly(HEADER.size))
            return (Kind(number), await self._reader.readexactly(length)) if length <= MAX_MESSAGE else None
        except (asyncio.IncompleteReadError, OSError, ValueError):
            return None

    def close(self) -> None:
        self._writer.transport.abort()


class Link:
    """The worker's end."""

    def __init__(self, messages: Messages, hello: Hello) -> None:
        self.options, self.door_url, self.secret = hello.options, hello.door_url, hello.secret
        self.loaded = hello.loaded
        self.takers: dict[Kind, Callable[[bytes], Awaitable[None]]] = {}  # to be set before the first `await`
        self._messages = messages
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def connect(cls) -> Self:
        if FD_VARIABLE not in os.environ:
            raise SystemExit("the worker is started by `sidecanary run`")
        _die_with_parent()
        end = socket.socket(fileno=int(os.environ.pop(FD_VARIABLE)))
        end.set_inheritable(False)
        messages = await Messages.over(end)
        if (first := await messages.receive()) is None:
            raise SystemExit(0)
        return cls(messages, pickle.loads(first[1]))

    async def publish(self, exposition: bytes) -> None:
        """The worker's metrics and its heartbeat. An empty one is only a heartbeat: the last metrics stay."""
        await self._messages.send(Kind.EXPOSITION, exposition)

    async def report(self, number: int, result: str) -> None:
        await self._messages.send(Kind.RESULT, msgspec.msgpack.encode((number, result)))

    async def closed(self) -> None:
        """Returns when the relay process has gone."""
        await asyncio.shield(self._listening)

    async def _listen(self) -> None:
        while message := await self._messages.receive():
            kind, payload = message
            if kind is Kind.HELLO:
                self.loaded = pickle.loads(payload).loaded
            elif take := self.takers.get(kind):
                await take(payload)


def _die_with_parent() -> None:
    """A worker that hangs would never notice that the link has closed."""
    if sys.platform == "linux":
        import ctypes  # here, because the relay process imports this module too

        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
