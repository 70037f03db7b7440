"""Bytes passed unread between a socket and a host, through the egress proxy if there is one."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from functools import lru_cache

from proxy.relay.dial import Dialled, Dialler
from proxy.relay.failures import Failure, RelayError
from proxy.relay.sockets import HIGH_WATER, reset_on_close
from proxy.relay.trust import Trust
from proxy.routes import Route, Url


class TunnelDialler(Dialler):
    """Stops short of the upstream's TLS, unless it is given a context for that."""

    def __init__(self, route: Route, is_door: Callable[[socket.socket], bool], context: ssl.SSLContext | None) -> None:
        try:
            super().__init__(route, is_door)
        except ValueError as error:
            raise RelayError(Failure.EGRESS_PROXY, str(error)) from None
        self._trust = None
        self._context = context

    async def _prepare(self, dialled: Dialled) -> None:
        await super()._prepare(dialled)
        if self.egress:
            await dialled.open_tunnel(self._route.url.host_port.encode(), self.egress.headers)
        if self._context:
            await dialled.start_tls(self._context, self._route.url.host)


async def dial_tunnel(url: Url, is_door: Callable[[socket.socket], bool]) -> Dialled:
    return await TunnelDialler(Route(name="none", upstream=url.origin), is_door, None).dial()


class Http2Trust(Trust):
    def __init__(self, route: Route) -> None:
        super().__init__(route)
        self._context = self._load()  # never the shared one

    def _load(self) -> ssl.SSLContext:
        context = super()._load()
        context.set_alpn_protocols(["h2"])
        return context


_http2_trust = lru_cache(Http2Trust)


async def dial_http2(route: Route, is_door: Callable[[socket.socket], bool]) -> Dialled:
    return await TunnelDialler(route, is_door, _http2_trust(route).context()).dial()


async def splice(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, dialled: Dialled) -> None:
    """Until both sides have ended. A half-close passes as one, and a reset as a reset."""
    try:
        far_reader, far_writer = await asyncio.open_connection(sock=dialled.socket)
    except BaseException:
        dialled.socket.close()
        raise
    try:
        async with asyncio.TaskGroup() as both:
            both.create_task(_pump(reader, far_writer, dialled.seal))
            both.create_task(_pump(far_reader, writer, dialled.unseal))
    except* (OSError, RuntimeError):  # uvloop raises RuntimeError for a transport that has closed
        reset(writer)
        reset(far_writer)
    finally:
        far_writer.transport.abort()


def reset(writer: asyncio.StreamWriter) -> None:
    if not writer.is_closing():
        reset_on_close(writer.get_extra_info("socket"))
    writer.transport.abort()


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, convert: Callable[[bytes], bytes]) -> None:
    writer.transport.set_write_buffer_limits(0)  # so that nothing is left unsent at the end
    while data := await reader.read(HIGH_WATER):
        writer.write(convert(data))
        await writer.drain()
    writer.write_eof()
