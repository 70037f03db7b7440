"""One client connection in mitmproxy's hands, and the socket pairs that lead on from it."""

import asyncio
import logging
import sys
from contextlib import suppress
from typing import cast

from mitmproxy.connection import Connection, ConnectionState
from mitmproxy.options import Options
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.tls import TLSLayer
from mitmproxy.proxy.mode_specs import ProxyMode
from mitmproxy.proxy.server import ConnectionIO, LiveConnectionHandler

from proxy.intercept.inner import InnerRelay
from proxy.intercept.pair import Pair
from proxy.intercept.streams import POLL_SECONDS, Drain, Streams
from proxy.intercept.tls import AppTls
from proxy.intercept.tunnel import reset
from proxy.relay.client import HANGUP_SECONDS
from proxy.relay.conversation import IDLE_SECONDS
from proxy.relay.sockets import HUNG_UP, watch
from proxy.routes import Url
from proxy.telemetry import faults

OPTIONS = Options(http2_ping_keepalive=0)
for _name in ("validate_inbound_headers", "normalize_outbound_headers"):
    OPTIONS.add_option(_name, bool, True, "")


class ShakenTls(TLSLayer):
    """It finds the handshake done at its first data, even if that is empty."""

    def start_handshake(self) -> CommandGenerator[None]:
        yield from ()  # or what came with the handshake would reach the next layer before its start


class Session(LiveConnectionHandler):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, relay: InnerRelay) -> None:
        super().__init__(reader, writer, OPTIONS, ProxyMode.parse("regular"))
        self._writer = writer
        self._relay = relay
        self._first_bytes = b""
        # mitmproxy would close any connection after 600 s of silence; the routes' timeouts come first.
        longest = max(max(timeout for _, timeout in route.timeouts) for route in relay.routes)
        self.timeout_watchdog.timeout = int(longest + IDLE_SECONDS)

    async def serve_http2(self, origin: Url, tls: AppTls) -> None:
        context = self.layer.context
        self.client.alpn = b"h2"
        self.layer = layer = ShakenTls(context, self.client)
        layer.tls, layer.child_layer = tls.connection, Streams(context, self._relay, origin)
        await self.handle_client()

    async def serve_proxy_requests(self, first_bytes: bytes) -> None:
        """Each names its own origin."""
        self._first_bytes = first_bytes
        self.layer = Streams(self.layer.context, self._relay, None)
        await self.handle_client()

    async def drain(self) -> None:
        await self.server_event(Drain())

    # What mitmproxy calls.

    async def handle_hook(self, hook: commands.StartHook) -> None:
        """There are no addons."""

    async def open_connection(self, command: commands.OpenConnection) -> None:
        pair = cast(Pair, command.connection)
        try:
            try:
                reader, writer = await pair.open()
            except OSError as error:
                await self.server_event(events.OpenConnectionCompleted(command, str(error)))
                return
            pair.state = ConnectionState.OPEN
            self.transports[pair] = ConnectionIO(asyncio.current_task(), reader, writer)
            await self.server_event(events.OpenConnectionCompleted(command, None))
            await self.handle_connection(pair)
        finally:
            self.transports.pop(pair, None)
            pair.abort()

    async def handle_connection(self, connection: Connection) -> None:
        if connection is self.client:
            data, self._first_bytes = self._first_bytes, b""
            await self.server_event(events.DataReceived(connection, data))
        await super().handle_connection(connection)

    async def drain_writers(self) -> None:
        """Each reader waits only for where its own bytes go. mitmproxy has each wait for all, which can deadlock."""
        task = asyncio.current_task()
        pairs = [(pair, io) for pair, io in self.transports.items() if isinstance(pair, Pair)]
        if source := next((pair for pair, io in pairs if io.handler is task), None):
            with suppress(OSError):  # the client's own reader sees this too
                await self._writer.drain()
            while source.held():
                await asyncio.sleep(POLL_SECONDS)
        elif self.client.alpn != b"h2":  # which has flow control of its own
            for pair, io in pairs:
                if pair.full and io.writer is not None:
                    await self._wait_for_room(cast(asyncio.StreamWriter, io.writer))

    async def _wait_for_room(self, writer: asyncio.StreamWriter) -> None:
        """A client that is not being read would otherwise leave unnoticed."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(HANGUP_SECONDS):
                    with suppress(OSError):  # the pair's own reader sees this too
                        await writer.drain()
                return
            if self._writer.is_closing() or watch(self._writer.get_extra_info("socket").fileno(), HUNG_UP).poll(0):
                raise asyncio.CancelledError("the client left")

    def log(self, message: str, level: int = logging.INFO, exc_info: object = None) -> None:
        """mitmproxy's messages quote requests, so none is repeated. After a crash it would leave the client waiting."""
        if level >= logging.ERROR:
            error = exc_info[1] if isinstance(exc_info, tuple) else sys.exception()
            faults.report("serving the HTTPS_PROXY door", error or RuntimeError())
            reset(self._writer)
