"""The inner relay: the base-URL door's logic, reached over socket pairs, with no port of its own."""

import asyncio
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from proxy.relay.call import Call
from proxy.relay.client import ClientProtocol
from proxy.relay.conversation import Conversation
from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import Message
from proxy.relay.pool import Pool
from proxy.relay.ports import Line, Upstream
from proxy.relay.router import Router
from proxy.relay.server import Relay
from proxy.routes import Route, Url
from proxy.tap import Observer, Tap
from proxy.telemetry.unwatched import NULL_TAP
from shadow.exchange import Headers

SOURCE = "production"  # probes and mirrors use the base-URL door


class InnerRelay(Relay):
    def __init__(self, routes: Sequence[Route], observer: Observer) -> None:
        super().__init__(routes, observer, secret="")

    def stand_behind(self, server: asyncio.Server) -> None:
        """Takes the door's addresses for its own, so that nothing is ever sent back to them."""
        self._addresses = {sock.getsockname()[:2] for sock in server.sockets}
        self._refuse_loops(list(self._pools))

    def is_door(self, sock: socket.socket) -> bool:
        return self._is_door(sock)

    @property
    def routes(self) -> list[Route]:
        return list(self._pools)

    def routes_to(self, host: str, port: int) -> list[Route]:
        return [r for r in self._pools if (r.url.host.rstrip("."), r.url.port) == (host.rstrip("."), port)]

    def route_for(self, origin: Url, path: str) -> Route | None:
        """Among routes to one origin, that with the longest upstream path above this one, or else the first."""
        routes = [route for route in self.routes_to(origin.host, origin.port) if route.url.scheme == origin.scheme]
        above = [route for route in routes if f"{path.partition('?')[0]}/".startswith(f"{route.url.path}/")]
        return max(above, key=lambda route: len(route.url.path), default=routes[0] if routes else None)

    def pool_for(self, route: Route | None, origin: Url) -> Pool:
        if route is not None:
            return self._pools[route]
        try:
            pool = Pool(Route(name="none", upstream=origin.origin), self._is_door, self.turn)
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


class OriginRouter(Router):
    """Sends one connection's calls to the origin that the app named, and shows the observer those that have a route."""

    def __init__(self, relay: InnerRelay, origin: Url) -> None:
        self._relay = relay
        self._origin = origin
        self._watched = False

    def direct(self, request: Message) -> tuple[Upstream, bytes, str]:
        route = self._relay.route_for(self._origin, request.line.decode("latin-1"))
        pool = self._relay.pool_for(route, self._origin)
        self._watched = route is not None
        host = request.noted.get(b"host", pool.host)
        return AsAddressed(pool.route, host, pool.origin, pool.proxy_headers, pool), request.line, SOURCE

    def open(self, route: str, source: str, method: bytes, target: bytes, headers: Headers) -> Tap:
        return self._relay.observer.open(route, source, method, target, headers) if self._watched else NULL_TAP

    def rejected(self, reason: str) -> None:
        self._relay.observer.rejected(reason)


class InnerClient(ClientProtocol):
    """The inner relay's end of a socket pair. It tells the other end what a socket pair cannot carry."""

    def __init__(self, relay: InnerRelay, origin: Url) -> None:
        super().__init__(relay)
        self.lingering = False
        self.was_reset = False
        self.on_close: Callable[[], object] = lambda: None
        self._router = OriginRouter(relay, origin)

    @property
    def upgraded(self) -> bool:
        """If so, what the client sent before it closed is still owed to the upstream."""
        return self.conversation.call is not None and self.conversation.call.tunnelled

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        draining = self.conversation.draining
        self.conversation = Conversation(self, self._router, self._router, time.monotonic)
        self.conversation.draining = draining

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self.on_close()

    def linger(self) -> None:
        self.lingering = True
        super().linger()

    def reset(self) -> None:
        self.was_reset = True
        self.close()

    async def accept(self, sock: socket.socket) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(lambda: self, sock)
