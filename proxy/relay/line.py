"""A line on a real socket."""

import asyncio
import select
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from proxy.relay.call import Call
from proxy.relay.dial import Dialled, Dialler
from proxy.relay.failures import Failure, RelayError
from proxy.relay.sockets import HIGH_WATER, abort, watch
from proxy.relay.tls import Tls, describe
from proxy.relay.turn import FULL_READ, SocketWire

if TYPE_CHECKING:
    from proxy.relay.pool import Pool

FLUSH_SECONDS = 30  # for an upstream to take a tunnel's last bytes


class LineProtocol(SocketWire):
    _dialled: Dialled
    _tls: Tls | None

    def __init__(self, pool: "Pool", dialler: Dialler, call: Call) -> None:
        super().__init__(pool.turn)
        self.call: Call | None = call
        self.dialling = True
        self.born_at = self.idle_since = time.monotonic()
        self._pool = pool
        self._task = asyncio.create_task(self._dial(dialler))

    async def _dial(self, dialler: Dialler) -> None:
        try:
            self._dialled = await dialler.dial()
            await asyncio.get_running_loop().create_connection(lambda: self, sock=self._dialled.socket)
        except RelayError as error:
            self._fail(error.failure, error.detail)
        except Exception:
            self._fail(Failure.CONNECT)  # no other deadline runs while dialling
            raise

    def _fail(self, failure: Failure, detail: str = "") -> None:
        if self.call is not None:
            self.call.fail(failure, detail)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if self.call is None:
            self._transport.abort()
            return
        self._readable = watch(self._dialled.socket.fileno(), select.POLLIN)
        self._tls = self._dialled.tls
        self.dialling = False
        self.call.upstream_blocked(False)
        self.flush()

    def data_received(self, data: bytes) -> None:
        if self.call is not None and self.call.awaited:
            self.receive_soon(data, self._turn.lines)
        else:
            self.receive(data if self._tls is None else self._tls.unseal(data))
        if len(data) >= FULL_READ:
            self.give_way()

    def receive(self, data: bytes) -> None:
        if data:
            if self.call is None:
                self.abort()  # such as the 408 with which some servers end an idle connection
            else:
                self.call.upstream_data(data)
        if (tls := self._tls) is not None and tls.ended:
            if tls.error and not tls.heard:
                # In TLS 1.3 a server objects to our certificate only after our side of the handshake is done.
                self._fail(Failure.TLS, describe(tls.error))
            self._closed(clean=not tls.error)

    def pause_writing(self) -> None:
        if self.call is not None:
            self.call.upstream_blocked(True)

    def resume_writing(self) -> None:
        if self.call is not None:
            self.call.upstream_blocked(False)

    def eof_received(self) -> None:
        self._turn.finish()
        # With or without TLS's close_notify: many servers omit it, and the SDKs' own clients accept that.
        self._closed(clean=True)

    def connection_lost(self, error: Exception | None) -> None:
        # A failed write ends the transport, though the kernel may hold an early answer, such as a 413.
        with suppress(OSError):
            while self.call is not None and (data := self._dialled.socket.recv(HIGH_WATER)):
                self.receive(self._dialled.unseal(data))
        self._closed(clean=False)

    def _closed(self, clean: bool) -> None:
        if self.call is not None:
            self.call.upstream_closed(clean)
        else:
            self._pool.forget(self, by_upstream=True)
            self._transport.abort()

    def is_quiet(self) -> bool:
        """Whether nothing, a FIN least of all, has arrived that the event loop has yet to report."""
        return not self._readable.poll(0)

    # What the call asks for.

    def write(self, data: bytes) -> None:
        self._unsent += data
        if not self.dialling:
            self.flush()
        elif len(self._unsent) > HIGH_WATER and self.call is not None:
            self.call.upstream_blocked(True)

    def write_soon(self, data: bytes) -> None:
        if self.dialling:
            self.write(data)
        else:
            super().write_soon(data)

    def pause(self) -> None:
        if not self.dialling:
            super().pause()

    def release(self, keep_alive: bytes | None) -> None:
        ended = self._tls is not None and self._tls.ended
        if ended or self._unsent or self._transport.get_write_buffer_size() or self._transport.is_closing():
            self.abort()
        else:
            self.call = None
            self.resume()
            self._pool.keep(self, keep_alive)

    def close(self) -> None:
        self.call = None
        super().close()
        asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._transport.abort)

    def abort(self) -> None:
        self.call = None
        if self.dialling:
            self._task.cancel()
            return
        self._pool.forget(self, by_upstream=False)
        abort(self._transport)
