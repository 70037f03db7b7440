"""A leg takes one of the client's requests onward, over a socket pair of its own, and brings the response back."""

import asyncio
import socket
import time
from collections.abc import Callable

from mitmproxy import http
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator, Layer

from proxy.intercept import wire
from proxy.intercept.http2 import Http2
from proxy.intercept.inner import SOURCE, InnerClient, InnerRelay
from proxy.intercept.pair import Pair
from proxy.intercept.tunnel import dial_http2, splice
from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import Message, ResponseReader, encode_head
from proxy.routes import Route, Url
from shadow.exchange import Ending
from shadow.marks import SOURCE_HEADER


class Leg(Layer):
    """This one leads nowhere, and can only fail."""

    def __init__(self, context: Context, first: wire.RequestHeaders, held: Callable[[], bool]) -> None:
        super().__init__(context.fork())
        self.context.server = self.pair = Pair(self._accept, held)
        self.stream_id = first.stream_id
        self._reader = ResponseReader(first.request.data.method)
        self._response: Message | None = None

    @property
    def full(self) -> bool:
        return self.pair.full

    def close(self, ending: Ending) -> None:
        """The client has no more use for it."""

    async def _accept(self, sock: socket.socket) -> None:
        sock.close()

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, events.Start) and (yield commands.OpenConnection(self.pair)):
            yield from self.fail(Failure.NO_DESCRIPTORS)

    def fail(self, failure: Failure, detail: str = "") -> CommandGenerator[None]:
        """Answers with our own error, or if it is too late for that, breaks the stream."""
        self.close(failure.ending)
        if self.answered:
            error = wire.ResponseProtocolError(self.stream_id, failure.reason, wire.ErrorCode.GENERIC_SERVER_ERROR)
            yield wire.ReceiveHttp(error)
        else:
            yield from self._read(failure.response(detail))

    @property
    def answered(self) -> bool:
        return self._response is not None

    def _read(self, data: bytes) -> CommandGenerator[None]:
        """An HTTP/1.1 response, as mitmproxy's events."""
        self._reader.feed(data)
        while self._reader.messages:
            message = self._reader.messages.popleft()
            self._response = message if message.status >= 200 else None
            head = http.Response(
                b"HTTP/1.1", message.status, message.line, http.Headers(message.headers), None, None, time.time(), None
            )
            yield wire.ReceiveHttp(wire.ResponseHeaders(self.stream_id, head))
        if (response := self._response) is not None:
            if body := response.take_body():
                yield wire.ReceiveHttp(wire.ResponseData(self.stream_id, body))
            if response.complete:
                if response.trailers and self.context.client.alpn == b"h2":
                    trailers = http.Headers([(name.lower(), value) for name, value in response.trailers])
                    yield wire.ReceiveHttp(wire.ResponseTrailers(self.stream_id, trailers))
                yield wire.ReceiveHttp(wire.ResponseEndOfMessage(self.stream_id))


class RelayedLeg(Leg):
    """As HTTP/1.1 through the inner relay, like any other call."""

    def __init__(
        self, context: Context, first: wire.RequestHeaders, relay: InnerRelay, origin: Url, held: Callable[[], bool]
    ) -> None:
        super().__init__(context, first, held)
        self._relay, self._origin = relay, origin
        self._request = Message()

    async def _accept(self, sock: socket.socket) -> None:
        await InnerClient(self._relay, self._origin).accept(sock)

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        request = self._request
        if isinstance(event, wire.RequestHeaders):
            yield commands.SendData(self.pair, self._head(event))
        elif isinstance(event, wire.RequestData):
            yield commands.SendData(self.pair, request.chunk(event.data) if request.chunked else event.data)
        elif isinstance(event, wire.RequestTrailers):
            request.trailers = list(event.trailers.fields)
        elif isinstance(event, wire.RequestEndOfMessage) and request.chunked:
            request.complete = True
            yield commands.SendData(self.pair, request.chunk(b""))
        elif isinstance(event, events.DataReceived):
            yield from self._read(event.data)
        elif isinstance(event, events.ConnectionClosed):
            yield from self.fail(Failure.SHUTDOWN)  # the inner relay has given every other reason itself
        else:
            yield from super()._handle_event(event)

    def _head(self, event: wire.RequestHeaders) -> bytes:
        request = event.request.data
        headers = http.Headers(request.headers.fields)
        headers.pop("upgrade", None)  # only a tunnel can carry one
        if "host" not in headers:
            headers.insert(0, b"host", request.authority)
        if event.request.is_http2 and "cookie" in headers:
            headers["cookie"] = "; ".join(headers.get_all("cookie"))
        if event.end_stream and request.method in (b"POST", b"PUT", b"PATCH"):
            headers.setdefault("content-length", "0")  # or some servers answer 411
        elif not (event.end_stream or "content-length" in headers):
            self._request.chunked = True
            headers.setdefault("transfer-encoding", "chunked")
        return encode_head(b"%b %b HTTP/1.1" % (request.method, request.path), headers.fields)


def needs_http2(request: http.Request) -> bool:
    """gRPC, and Bedrock's two-way streams, exist in HTTP/2 alone."""
    grpc = request.headers.get("content-type", "").startswith("application/grpc")
    return request.is_http2 and (grpc or request.path.endswith("/invoke-with-bidirectional-stream"))


class DirectLeg(Leg):
    """As HTTP/2 on a connection of its own. The call is counted, and its bodies are not read."""

    def __init__(
        self, context: Context, first: wire.RequestHeaders, relay: InnerRelay, route: Route, held: Callable[[], bool]
    ) -> None:
        super().__init__(context, first, held)
        self._relay = relay
        self._route = route
        self._upstream = wire.Http2Client(self.context)
        self._upstream.h2_conn = self._h2 = Http2(self._upstream.h2_conf)
        self._h2.local_settings.enable_push = 0
        self._h2.local_settings.acknowledge()
        self._error = RelayError(Failure.UPSTREAM_CLOSED)
        self._task: asyncio.Task[None] | None = None
        self._heard = self._closed = False
        request = first.request.data
        request.headers.pop(SOURCE_HEADER, None)
        self._tap = relay.observer.open(route.name, SOURCE, request.method, request.path, request.headers.fields)

    @property
    def full(self) -> bool:
        return super().full or self._h2.is_backed_up(1)

    @property
    def answered(self) -> bool:
        return self._heard

    def close(self, ending: Ending) -> None:
        if not self._closed:
            self._closed = True
            self._tap.close(ending)
        if self._task is not None:
            self._task.cancel()

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        yield from super()._handle_event(event)
        for command in self._upstream.handle_event(event):
            news = command.event if isinstance(command, wire.ReceiveHttp) else None
            if isinstance(news, wire.ResponseProtocolError):
                yield from self.fail(self._error.failure, self._error.detail)
                return
            if isinstance(news, wire.ResponseHeaders):
                self._heard = True
                self._tap.response_head(news.response.status_code, news.response.headers.fields)
            elif isinstance(news, wire.ResponseEndOfMessage):
                self.close(Ending.COMPLETE)
            yield command
        self._h2.repay(1)
        yield commands.SendData(self.pair, self._h2.data_to_send())

    async def _accept(self, sock: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=sock)
        self._task = asyncio.create_task(self._connect(reader, writer))
        self._task.add_done_callback(lambda _: writer.transport.abort())
        if self._closed:
            self._task.cancel()

    async def _connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            dialled = await dial_http2(self._route, self._relay.is_door)
        except RelayError as error:
            self._error = error
        else:
            await splice(reader, writer, dialled)
