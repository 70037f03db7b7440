"""Requests that mitmproxy reads: all of HTTP/2's, and those that name their own origin, as with HTTP_PROXY."""

from collections import deque
from typing import cast

from mitmproxy.connection import Connection, ConnectionState
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator, Layer

from proxy.intercept import wire
from proxy.intercept.http2 import Http2
from proxy.intercept.inner import InnerRelay
from proxy.intercept.legs import DirectLeg, Leg, RelayedLeg, needs_http2
from proxy.relay.failures import Failure
from proxy.routes import Url, parse_url
from shadow.exchange import Ending

POLL_SECONDS = 0.01  # how often a stream that is held back is looked at


class Drain(events.Event):
    """The open requests are the last."""


class Streams(Layer):
    """Gives each request a leg. News is queued, so that no part is entered again while it is still at work."""

    def __init__(self, context: Context, relay: InnerRelay, origin: Url | None) -> None:
        super().__init__(context)
        self._relay = relay
        self._origin = origin
        self._front: wire.HttpConnection
        self._h2: Http2 | None = None
        if origin is None:
            self._front = wire.Http1Server(context.fork())
        else:
            self._front = front = wire.Http2Server(context.fork())
            front.h2_conn = self._h2 = Http2(front.h2_conf)
        self._legs: dict[int, Leg] = {}
        self._by_pair: dict[Connection, Leg] = {}
        self._news: deque[tuple[Layer, wire.HttpEvent]] = deque()
        self._draining = self._polling = False

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, Drain):
            self._draining = True
        elif isinstance(event, events.Wakeup):
            self._polling = False
        elif isinstance(event, events.Start):
            yield from self._tell(self._front, event)
        else:
            about = event.command if isinstance(event, events.OpenConnectionCompleted) else event
            connection = cast(events.ConnectionEvent, about).connection
            if connection is self.context.client:
                yield from self._tell(self._front, event)
            elif leg := self._by_pair.get(connection):
                yield from self._tell(leg, event)
            elif isinstance(event, events.OpenConnectionCompleted):
                yield commands.CloseConnection(connection)  # its leg was dropped while it opened
        while self._news:
            source, news = self._news.popleft()
            yield from self._from_client(news) if source is self._front else self._from_leg(news)
        if isinstance(event, events.ConnectionClosed) and event.connection is self.context.client:
            for leg in list(self._legs.values()):
                yield from self._drop(leg)
            yield commands.CloseConnection(self.context.client)
        elif self.context.client.connected:
            yield from self._tidy()

    def _tell(self, part: Layer, event: events.Event) -> CommandGenerator[None]:
        yield from self._collect(part, part.handle_event(event))

    def _collect(self, part: Layer, output: CommandGenerator[None]) -> CommandGenerator[None]:
        for command in output:
            if isinstance(command, wire.ReceiveHttp):
                self._news.append((part, command.event))
            else:
                yield command

    def _from_client(self, news: wire.HttpEvent) -> CommandGenerator[None]:
        if isinstance(news, wire.RequestHeaders):
            yield from self._begin(news)
        elif leg := self._legs.get(news.stream_id):
            yield from self._drop(leg) if isinstance(news, wire.RequestProtocolError) else self._tell(leg, news)

    def _from_leg(self, news: wire.HttpEvent) -> CommandGenerator[None]:
        if leg := self._legs.get(news.stream_id):
            yield from self._tell(self._front, news)
            if isinstance(news, wire.ResponseEndOfMessage | wire.ResponseProtocolError):
                yield from self._drop(leg)

    def _begin(self, first: wire.RequestHeaders) -> CommandGenerator[None]:
        request, stream_id, h2 = first.request, first.stream_id, self._h2

        def held() -> bool:
            return h2 is not None and h2.is_backed_up(stream_id)

        try:
            origin = self._origin or parse_url(f"{request.scheme}://{request.authority}")
        except ValueError:
            origin = None
        leg: Leg
        if origin is None or self._draining:
            leg = self._legs[stream_id] = Leg(self.context, first, held)
            failure = Failure.SHUTDOWN if origin else Failure.MALFORMED
            yield from self._collect(leg, leg.fail(failure, "" if origin else "this port is a proxy, not a base URL"))
            self._relay.observer.rejected(failure.reason)
            return
        if needs_http2(request) and (pool := self._relay.pool_for(origin, request.path)):
            leg = DirectLeg(self.context, first, self._relay, pool.route, held)
        else:
            leg = RelayedLeg(self.context, first, self._relay, origin, held)
        self._legs[stream_id] = self._by_pair[leg.pair] = leg
        yield from self._tell(leg, events.Start())
        yield from self._tell(leg, first)

    def _drop(self, leg: Leg) -> CommandGenerator[None]:
        leg.close(Ending.CLIENT_LEFT)
        del self._legs[leg.stream_id]
        if isinstance(self._front, wire.Http2Server):
            self._front.streams.pop(leg.stream_id, None)  # mitmproxy keeps these for the connection's life
        self._by_pair.pop(leg.pair, None)
        if leg.pair.state is not ConnectionState.CLOSED:
            yield commands.CloseConnection(leg.pair)

    def _tidy(self) -> CommandGenerator[None]:
        """Lets the client send more where there is room for it, and closes once a drain is done."""
        client, h2 = self.context.client, self._h2
        done = self._draining and not self._legs and not (h2 and any(h2.stream_buffers.values()))
        if h2 is not None:
            for stream_id in list(h2.owed):
                if not (stream_id in self._legs and self._legs[stream_id].full):
                    h2.repay(stream_id)
            if h2.owed and not self._polling:
                self._polling = True
                yield commands.RequestWakeup(POLL_SECONDS)
            if done:
                h2.close_connection()  # not sooner: clients built on h2 drop their open streams at a GOAWAY
            if data := h2.data_to_send():
                yield commands.SendData(client, data)
        if done:
            yield commands.CloseConnection(client)
