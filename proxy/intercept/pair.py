"""What mitmproxy takes for a connection to a server."""

import asyncio
import socket
from collections.abc import Awaitable, Callable

from mitmproxy.connection import Server

from proxy.relay.sockets import HIGH_WATER


class Pair(Server):
    """A socket pair, whose far end is given to `accept`."""

    def __init__(self, accept: Callable[[socket.socket], Awaitable[None]], held: Callable[[], bool]) -> None:
        super().__init__(address=None)
        self.held = held  # whether reading from it should wait
        self._accept = accept
        self._writer: asyncio.StreamWriter | None = None

    async def open(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        near, far = socket.socketpair()
        reader, self._writer = await asyncio.open_connection(sock=near)
        await self._accept(far)
        return reader, self._writer

    @property
    def full(self) -> bool:
        """Whether writing to it should wait."""
        return self._writer is None or self._writer.transport.get_write_buffer_size() > HIGH_WATER

    def abort(self) -> None:
        if self._writer is not None:
            self._writer.transport.abort()
