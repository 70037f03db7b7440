"""The inner relay: the base-URL door's logic, with no port of its own, and routes that are found by origin."""

import asyncio
import socket
from collections.abc import Sequence
from dataclasses import dataclass

from proxy.relay.call import Call
from proxy.relay.client import ClientProtocol
from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import Message
from proxy.relay.pool import Pool
from proxy.relay.ports import Direction, Line
from proxy.relay.server import Relay
from proxy.relay.turn import Cipher
from proxy.routes import Route, Url
from proxy.tap import Observer, Tap
from proxy.telemetry.unwatched import NULL_TAP
from shadow.exchange import Headers

SOURCE = "production"  # probes and mirrors use the base-URL door


class InnerRelay(Relay):
    def __init__(self, routes: Sequence[Route], observer: Observer) -> None:
        super().__init__(routes, observer, secret="")

    @property
    def routes(self) -> list[Route]:
        return list(self._pools)

    def pools_to(self, url: Url) -> list[Pool]:
        """Those with its host and port."""
        host, pools = url.host.rstrip("."), self._pools.items()
        return [pool for route, pool in pools if route.url.port == url.port and route.url.host.rstrip(".") == host]

    def pool_for(self, origin: Url, path: str) -> Pool | None:
        """Among routes to one origin, that with the longest upstream path above this one, or else the first."""
        pools = [pool for pool in self.pools_to(origin) if pool.route.url.scheme == origin.scheme]
        if len(pools) < 2:
            return pools[0] if pools else None
        above = [pool for pool in pools if f"{path.partition('?')[0]}/".startswith(f"{pool.route.url.path}/")]
        return max(above, key=lambda pool: len(pool.route.url.path), default=pools[0])

    def pool_of_one(self, origin: Url) -> Pool:
        try:
            pool = Pool(Route(name="none", upstream=origin.origin), self.is_door, self.turn)
        except ValueError as error:
            raise RelayError(Failure.EGRESS_PROXY, str(error)) from None
        pool.close()  # it serves one call and keeps nothing
        return pool


@dataclass(slots=True)
class AsAddressed:
    """An upstream that keeps the app's own Host header, which a signature may cover."""

    route: Route
    host: bytes
    origin: bytes
    proxy_headers: list[tuple[bytes, bytes]]
    pool: Pool

    def acquire(self, call: Call) -> Line:
        return self.pool.acquire(call)


class OriginRouter:
    """Sends one connection's calls to the origin that the app named, and shows the observer those that have a route."""

    def __init__(self, relay: InnerRelay, origin: Url) -> None:
        self._relay = relay
        self._origin = origin
        self._watched = False

    def direct(self, request: Message) -> Direction:
        pool = self._relay.pool_for(self._origin, request.line.decode("latin-1"))
        self._watched = pool is not None
        pool = pool or self._relay.pool_of_one(self._origin)
        host = request.noted.get(b"host", pool.host)
        return AsAddressed(pool.route, host, pool.origin, pool.proxy_headers, pool), request.line, SOURCE

    def open(self, route: str, source: str, method: bytes, target: bytes, headers: Headers) -> Tap:
        return self._relay.observer.open(route, source, method, target, headers) if self._watched else NULL_TAP

    def rejected(self, reason: str) -> None:
        self._relay.observer.rejected(reason)


class InnerClient(ClientProtocol):
    """A connection to the inner relay: the app's own, or one end of a socket pair."""

    _streams: asyncio.BaseProtocol | None = None

    def __init__(self, relay: InnerRelay, origin: Url, tls: Cipher | None = None) -> None:
        router = OriginRouter(relay, origin)
        super().__init__(relay, router, router, tls)

    async def accept(self, sock: socket.socket) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(lambda: self, sock)

    async def take_over(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """With whatever the streams, or TLS, have read ahead. Returns once the connection has closed."""
        reader.feed_eof()
        early = await reader.read()
        if not writer.is_closing():
            self._streams = writer.transport.get_protocol()
            writer.transport.set_protocol(self)
            self.receive_soon(early, self._turn.clients)
            self.connection_made(writer.transport)
            self._transport.resume_reading()  # the streams stop at a half-close, which must be seen again
        await writer.wait_closed()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        if self._streams is not None:
            self._streams.connection_lost(None)
