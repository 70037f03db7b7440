"""The door as its owner sees it: start, update, drain."""

import asyncio
import resource
import socket
from collections.abc import Sequence
from contextlib import suppress

from probes.errors import InputError
from proxy.address import HostPort
from proxy.relay import conversation
from proxy.relay.client import ClientProtocol
from proxy.relay.pool import Pool
from proxy.relay.router import Router
from proxy.relay.turn import Turn
from proxy.routes import Route
from proxy.tap import Observer

BACKLOG = 4096
DESCRIPTORS = 65536  # two a call; the usual soft limit of 1024 would allow 500 streams
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Relay:
    def __init__(self, routes: Sequence[Route], observer: Observer, secret: str) -> None:
        self.observer = observer
        self._router = Router(secret)
        self.turn = Turn()
        self._pools: dict[Route, Pool] = {}
        self._clients: set[ClientProtocol] = set()
        self._server: asyncio.Server | None = None
        self._addresses: set[tuple[str, int]] = set()
        self._draining = False
        self._emptied = asyncio.Event()
        self.update(routes)

    async def start(self, host: str, port: int) -> int:
        """Returns the bound port."""
        try:
            self._server = await asyncio.get_running_loop().create_server(
                lambda: ClientProtocol(self, self._router, self.observer), host, port, backlog=BACKLOG
            )
        except OSError as error:
            raise HostPort(host, port).cannot_listen(error) from None
        return self.stand_behind(self._server)

    def stand_behind(self, server: asyncio.Server) -> int:
        """Nothing is ever sent back to this server's addresses. Returns its port, or closes it on an InputError."""
        self._addresses = {sock.getsockname()[:2] for sock in server.sockets}
        try:
            self._refuse_loops(list(self._pools))
        except InputError:
            server.close()
            raise
        _allow_descriptors()
        return int(server.sockets[0].getsockname()[1])

    def update(self, routes: Sequence[Route]) -> None:
        """New calls take the new routes and open ones go on as they were. On an InputError nothing has changed."""
        self._refuse_loops(routes)
        pools = {route: self._pools.get(route) or self._new_pool(route) for route in routes}
        for route in self._pools.keys() - pools.keys():
            self._pools[route].close()
        self._pools = pools
        self._router.update(pools.values())
        self.shortest_timeout = min(
            [conversation.HEAD_SECONDS, conversation.IDLE_SECONDS, conversation.CLOSING_SECONDS]
            + [min(route.timeouts.read, route.timeouts.write) for route in routes]
        )
        for client in list(self._clients):
            client.check_time()

    async def drain(self, seconds: float) -> None:
        """Takes no more connections, gives open calls this long, and then breaks them."""
        self._draining = True
        if self._server is not None:
            self._server.close()
        await asyncio.sleep(0)  # a connection that has just been accepted joins
        for client in list(self._clients):
            client.drain()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._no_clients(), seconds)
        for client in list(self._clients):
            client.conversation.shut_down()
        for pool in self._pools.values():
            pool.close()
        await self._no_clients()

    def joined(self, client: ClientProtocol) -> None:
        self._clients.add(client)
        if self._draining:
            client.drain()

    def left(self, client: ClientProtocol) -> None:
        self._clients.discard(client)
        if not self._clients:
            self._emptied.set()

    async def _no_clients(self) -> None:
        while self._clients:
            self._emptied.clear()
            await self._emptied.wait()

    def _new_pool(self, route: Route) -> Pool:
        try:
            return Pool(route, self.is_door, self.turn)
        except (ValueError, OSError) as error:
            raise InputError(f"route {route.name!r}: {error}") from None

    def _refuse_loops(self, routes: Sequence[Route]) -> None:
        """Catches what needs no DNS; `is_door` catches the rest, at each dial."""
        ours = self._addresses | {(EVERY_ADDRESS.get(host, host), port) for host, port in self._addresses}
        for route in routes:
            if ("127.0.0.1" if route.url.host == "localhost" else route.url.host, route.url.port) in ours:
                raise InputError(f"route {route.name!r}: the upstream {route.url.authority} is this sidecar itself")

    def is_door(self, sock: socket.socket) -> bool:
        host, port = sock.getpeername()[:2]
        local = host == sock.getsockname()[0] or host.startswith("127.")
        wildcard = "::" if ":" in host else "0.0.0.0"
        return (host, port) in self._addresses or (local and (wildcard, port) in self._addresses)


def _allow_descriptors() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, DESCRIPTORS)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
