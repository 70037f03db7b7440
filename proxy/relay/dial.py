"""Making a connection to an upstream: DNS, TCP, the egress proxy's tunnel, TLS."""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest
from typing import Any

from proxy.relay.egress import egress_for
from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import ResponseReader, encode_head
from proxy.relay.sockets import keep_alive
from proxy.relay.tls import Tls, describe
from proxy.relay.trust import Trust, default_context
from proxy.routes import Route

STAGGER_SECONDS = 0.25  # an address's head start over the next, as in RFC 8305

# A handshake takes milliseconds of CPU, so on the event loop a burst of dials would stall every stream. OpenSSL lets go
# of the GIL. The default executor will not do: a resolver that hangs fills it.
_handshakes = ThreadPoolExecutor(1, "handshakes")

Address = tuple[socket.AddressFamily, Any]


class Dialled:
    """A connected socket, and the TLS on it: none, the upstream's, or that inside an https:// egress proxy's."""

    def __init__(self, sock: socket.socket) -> None:
        self.socket = sock
        self.tls: Tls | None = None  # the innermost

    def seal(self, data: bytes) -> bytes:
        return data if self.tls is None else self.tls.seal(data)

    def unseal(self, data: bytes) -> bytes:
        return data if self.tls is None else self.tls.unseal(data)

    async def _send(self, data: bytes) -> None:
        if data:
            await asyncio.get_running_loop().sock_sendall(self.socket, self.seal(data))

    async def _receive(self) -> bytes:
        if not (data := await asyncio.get_running_loop().sock_recv(self.socket, 65536)):
            raise ConnectionResetError(errno.ECONNRESET, "closed")
        return self.unseal(data)

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        layer = Tls(context, host, self.tls)
        try:
            while not await asyncio.get_running_loop().run_in_executor(_handshakes, layer.shake_hands):
                await self._send(layer.outgoing.read())
                layer.incoming.write(await self._receive())
            await self._send(layer.outgoing.read())
        except OSError as error:
            raise RelayError(Failure.TLS, _describe(error)) from None
        self.tls = layer

    async def open_tunnel(self, host_port: bytes, headers: list[tuple[bytes, bytes]]) -> None:
        reader = ResponseReader(b"HEAD")  # the answer to CONNECT has no body either
        try:
            await self._send(encode_head(b"CONNECT %b HTTP/1.1" % host_port, [(b"Host", host_port), *headers]))
            while not (reader.failure or reader.tail is not None):
                reader.feed(await self._receive())
        except OSError as error:
            raise RelayError(Failure.EGRESS_PROXY, _describe(error)) from None
        if not reader.messages:
            raise RelayError(Failure.EGRESS_PROXY, "its answer is not HTTP")
        if (status := reader.messages[-1].status) // 100 != 2:
            raise RelayError(Failure.EGRESS_PROXY, f"it answered {status}")


class Dialler:
    def __init__(self, route: Route, is_door: Callable[[socket.socket], bool]) -> None:
        self.egress = egress_for(route.url, os.environ)
        self._route = route
        self._is_door = is_door
        self._first_hop = self.egress.url if self.egress else route.url
        self._egress_context = default_context() if self.egress and self.egress.url.scheme == "https" else None
        self._trust = Trust(route) if route.url.scheme == "https" else None
        self._lookup: asyncio.Task[list[Address]] | None = None

    async def dial(self) -> Dialled:
        via = f"egress proxy {self._first_hop.host_port}: " if self.egress else ""
        try:
            async with asyncio.timeout(self._route.timeouts.connect) as limit:
                dialled = Dialled(await _first_to_connect(await self._resolve()))
                try:
                    await self._prepare(dialled)
                except BaseException:
                    dialled.socket.close()
                    raise
                return dialled
        except socket.gaierror as error:
            raise RelayError(Failure.DNS, f"{via}{error.strerror}") from None
        except OSError as error:
            if limit.expired():
                raise RelayError(Failure.CONNECT_TIMEOUT, f"{via}over {self._route.timeouts.connect:g} s") from None
            failure = Failure.NO_DESCRIPTORS if error.errno in (errno.EMFILE, errno.ENFILE) else Failure.CONNECT
            raise RelayError(failure, via + _describe(error)) from None

    async def _resolve(self) -> list[Address]:
        """Nothing is cached, but a burst of dials shares one look-up: the resolver has few threads."""
        if self._lookup is None or self._lookup.done():
            self._lookup = asyncio.create_task(look_up(self._first_hop.host, self._first_hop.port))
            self._lookup.add_done_callback(lambda task: task.cancelled() or task.exception())  # all may have left
        return await asyncio.shield(self._lookup)

    async def _prepare(self, dialled: Dialled) -> None:
        if self._is_door(dialled.socket):
            raise RelayError(Failure.LOOP)
        keep_alive(dialled.socket)
        if self._egress_context:
            await dialled.start_tls(self._egress_context, self._first_hop.host)
        if self._trust:
            if self.egress:
                await dialled.open_tunnel(self._route.url.host_port.encode(), self.egress.headers)
            await dialled.start_tls(self._trust.context(), self._route.url.host)


async def look_up(host: str, port: int) -> list[Address]:
    """The families take turns, so that one that is broken delays the other by a single attempt."""
    families: dict[int, list[Address]] = {}
    for family, _, _, _, address in await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM):
        families.setdefault(family, []).append((family, address))
    return [address for address in chain(*zip_longest(*families.values())) if address]


async def _connect(family: socket.AddressFamily, address: Any) -> socket.socket:
    sock = socket.socket(family)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(sock, address)
    except BaseException:
        sock.close()
        raise
    return sock


async def _first_to_connect(addresses: list[Address]) -> socket.socket:
    """uvloop tries addresses one by one, so one that drops packets would use up the whole timeout."""
    waiting = addresses[::-1]
    attempts: set[asyncio.Task[socket.socket]] = set()
    try:
        while True:
            if waiting:
                attempts.add(asyncio.create_task(_connect(*waiting.pop())))
            delay = STAGGER_SECONDS if waiting else None
            done, _ = await asyncio.wait(attempts, timeout=delay, return_when=asyncio.FIRST_COMPLETED)
            for attempt in done:
                attempts.remove(attempt)
                if attempt.exception() is None or not (attempts or waiting):
                    return attempt.result()
    finally:
        for attempt in attempts:
            if not attempt.cancel() and not attempt.cancelled() and attempt.exception() is None:
                attempt.result().close()


def _describe(error: OSError) -> str:
    if isinstance(error, ssl.SSLError):
        return describe(error)
    return os.strerror(error.errno).lower() if error.errno else "network error"
