"""The door as its owner sees it (start, update, drain), and what it does with each CONNECT."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

from proxy.intercept.authority import Authority
from proxy.intercept.identities import Identities
from proxy.intercept.inner import InnerClient, InnerRelay
from proxy.intercept.session import Session
from proxy.intercept.settings import InterceptSettings
from proxy.intercept.tls import AppTls
from proxy.intercept.tunnel import dial_tunnel, reset, splice
from proxy.relay.conversation import CLOSING_SECONDS, HEAD_SECONDS
from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import MAX_HEAD
from proxy.relay.server import BACKLOG
from proxy.relay.sockets import keep_alive
from proxy.routes import Route, Url, parse_url
from proxy.tap import Observer

log = logging.getLogger(__name__)

CONNECT = re.compile(rb"CONNECT ([^\s/@?#]+:\d+) HTTP/1\.[01]\r\n")
ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"
MOMENT_SECONDS = 0.25  # for what is already under way in this process, such as the errors that end a drain


class InterceptDoor:
    def __init__(self, settings: InterceptSettings, routes: Sequence[Route], observer: Observer) -> None:
        authority = Authority(settings)
        self.ca_expires = authority.expires.timestamp()
        self._listen = settings.listen
        self._identities = Identities(authority)
        self._relay = InnerRelay(routes, observer)
        self._server: asyncio.Server | None = None
        self._clients: dict[asyncio.Task[None], asyncio.StreamWriter] = {}
        self._sessions: set[Session] = set()
        self._silent: set[asyncio.StreamWriter] = set()  # yet to say where they want to go, or to finish a handshake
        self._draining = False

    async def start(self) -> int:
        """Returns the bound port."""
        try:
            self._server = await asyncio.start_server(self._accept, *self._listen, limit=MAX_HEAD, backlog=BACKLOG)
        except OSError as error:
            raise self._listen.cannot_listen(error) from None
        port = self._relay.stand_behind(self._server)
        if self._expired():
            log.error("the HTTPS_PROXY door's CA has expired, so TLS is tunnelled and no call in it is observed")
        return port

    def update(self, routes: Sequence[Route]) -> None:
        """New calls take the new routes, but an open tunnel stays one. On an InputError nothing has changed."""
        self._relay.update(routes)

    async def drain(self, seconds: float) -> None:
        """Takes no more connections, gives open calls and tunnels this long, and then breaks them."""
        deadline = time.monotonic() + seconds
        self._draining = True
        if self._server is not None:
            self._server.close()
        await asyncio.sleep(0)  # a connection that has just been accepted joins
        for writer in self._silent:
            writer.close()
        for session in list(self._sessions):
            await session.drain()
        await self._relay.drain(seconds)
        await self._wait_for_clients(max(deadline - time.monotonic(), MOMENT_SECONDS))
        for writer in self._clients.values():
            reset(writer)
        await self._wait_for_clients(MOMENT_SECONDS)
        for task in self._clients:  # tunnels that were not reading their client
            task.cancel()
        await self._wait_for_clients(MOMENT_SECONDS)

    async def _wait_for_clients(self, seconds: float) -> None:
        if self._clients:
            await asyncio.wait(self._clients, timeout=seconds)

    def _expired(self) -> bool:
        return time.time() > self.ca_expires

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._clients[task] = writer
        task.add_done_callback(self._clients.pop)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                keep_alive(writer.get_extra_info("socket"))
                try:
                    await self._direct(reader, writer, await self._read_head(reader, writer))
                except RelayError as error:
                    if not writer.is_closing():
                        writer.write(error.failure.response(error.detail))
                writer.close()
                await asyncio.wait_for(writer.wait_closed(), CLOSING_SECONDS)
        finally:
            writer.transport.abort()

    @asynccontextmanager
    async def _opening(self, writer: asyncio.StreamWriter) -> AsyncIterator[None]:
        self._silent.add(writer)
        try:
            async with asyncio.timeout(HEAD_SECONDS):
                yield
        finally:
            self._silent.discard(writer)

    async def _read_head(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bytes:
        try:
            async with self._opening(writer):
                if not (start := await reader.readexactly(1)).isalpha():  # such as TLS, from HTTPS_PROXY=https://
                    raise self._refusal(Failure.MALFORMED)
                return start + await reader.readuntil(b"\r\n\r\n")
        except TimeoutError:
            raise self._refusal(Failure.SLOW_CLIENT) from None
        except asyncio.LimitOverrunError:
            raise self._refusal(Failure.HEAD_TOO_LARGE) from None

    def _refusal(self, failure: Failure, detail: str = "") -> RelayError:
        self._relay.observer.rejected(failure.reason)
        return RelayError(failure, detail)

    async def _direct(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, head: bytes) -> None:
        if not head.startswith(b"CONNECT "):
            with self._session(reader, writer) as session:
                await session.serve_proxy_requests(head)
            return
        url = self._destination(head)
        origin = next((pool.route.url for pool in self._relay.pools_to(url)), None)
        # Past its CA's end, interception would fail every call. The app matters more than the watching.
        if origin and not (origin.scheme == "https" and self._expired()):
            writer.write(ESTABLISHED)
            await self._intercept(reader, writer, origin)
        else:
            dialled = await dial_tunnel(url, self._relay.is_door)
            if not writer.is_closing():
                writer.write(ESTABLISHED)
            await splice(reader, writer, dialled)

    def _destination(self, head: bytes) -> Url:
        with suppress(ValueError):
            if match := CONNECT.match(head):
                return parse_url(f"https://{match[1].decode()}")
        raise self._refusal(Failure.MALFORMED, "CONNECT needs a host and a port")

    async def _intercept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, origin: Url) -> None:
        tls = AppTls(self._identities.pose_as(origin.host)) if origin.scheme == "https" else None
        if tls and not await self._shake_hands(reader, writer, tls):
            if not self._draining:  # or it is not the app that broke off
                self._identities.note_distrust(origin.host)
                self._relay.observer.rejected("client_tls")
        elif tls and tls.http2:
            with self._session(reader, writer) as session:
                await session.serve_http2(origin, tls)
        else:
            # mitmproxy's HTTP/1.1 takes a 1xx for the final response, stops at trailers and has no limit on headers.
            await InnerClient(self._relay, origin, tls).take_over(reader, writer)

    async def _shake_hands(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, tls: AppTls) -> bool:
        try:
            async with self._opening(writer):
                return await tls.shake_hands(reader, writer)
        except OSError:
            return False

    @contextmanager
    def _session(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> Iterator[Session]:
        self._sessions.add(session := Session(reader, writer, self._relay))
        try:
            yield session
        finally:
            self._sessions.discard(session)
