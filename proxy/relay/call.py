"""One call: a request on its way up and a response on its way down, at the same time.

The request is forwarded as it arrives, once and never again. The response is in one of three states:

    state       the upstream fails                          the client leaves
    awaited     we answer with a failure                    the line is aborted
    relaying    the client's body is cut short, visibly     the line is aborted
    tunnelled   the client is closed                        the line is closed
"""

from math import inf
from typing import TYPE_CHECKING

from proxy.relay.failures import Failure
from proxy.relay.messages import WEBSOCKET, Message, encode_head
from proxy.relay.ports import Upstream
from proxy.tap import Observer
from shadow.exchange import Ending

if TYPE_CHECKING:
    from proxy.relay.conversation import Conversation

# How a whole chunk begins, by its length with the framing.
SIZE_LINES = {len(line := b"%x\r\n" % size) + size + 2: line for size in range(1, 2048)}
# Events come so far apart that each finds the CPU's caches cold. So the tap is shown this many at a time.
UNSHOWN = 32


class Call:
    def __init__(self, conversation: "Conversation", request: Message, upstream: Upstream) -> None:
        self.request = request
        self.awaited = True  # nothing of the response has come
        self.tunnelled = False
        self.blocked = False  # the line has more to send than it should hold
        self._conversation = conversation
        self._client = conversation.client
        self._clock = conversation.clock
        self._upstream = upstream
        self._reader = conversation.responses
        self._reader.expect(request.method)
        self._response: Message | None = None  # the final one, once its head has been forwarded
        self._chunk_response = False
        self._between_chunks = False  # on both sides, with nothing half read
        self._unshown: list[tuple[bytes, float]] = []  # whole chunks that have gone to the client, and when
        self._keep_client = False
        self._progress_at = self._clock()
        self._line = upstream.acquire(self)

    # The request.

    def begin(self, target: bytes, source: str, observer: Observer) -> None:
        request, upstream = self.request, self._upstream
        headers = request.headers
        if (at := request.host_at) is None:
            headers.insert(0, (b"Host", upstream.host))
        else:
            headers[at] = (headers[at][0], upstream.host)
        if request.websocket:
            headers += WEBSOCKET
        first_line = b"%b %b%b HTTP/1.1" % (request.method, upstream.origin, target)
        head = encode_head(first_line, headers + upstream.proxy_headers)
        data = request.take_body()
        self._line.write_soon(head + (request.chunk(data) if request.chunked else data))
        self._tap = observer.open(upstream.route.name, source, request.method, target, headers)
        if data:
            self._tap.request_data(data)

    def forward_request(self) -> None:
        """More of the request has been read."""
        request = self.request
        data = request.take_body()
        self._line.write(request.chunk(data) if request.chunked else data)
        self._progress_at = self._clock()
        if data:
            self._tap.request_data(data)

    def tunnel_up(self, data: bytes) -> None:
        self._line.write(data)
        self._progress_at = self._clock()

    # The response.

    def upstream_data(self, data: bytes) -> None:
        self._progress_at = now = self._clock()
        if self._between_chunks:
            # Nearly every event of a stream is one whole chunk, framed as we would frame it. The parser can skip those.
            size_line = SIZE_LINES.get(len(data))
            if size_line is not None and data.startswith(size_line) and data.endswith(b"\r\n"):
                self._client.write(data)
                self._unshown.append((data, now))
                if len(self._unshown) == UNSHOWN:
                    self._show()
                return
            self._show()
        elif self.tunnelled:
            self._client.write(data)
            return
        reader, self.awaited = self._reader, False
        reader.feed(data)
        # Whatever begins the next chunk and ends a line has been read as its size.
        self._between_chunks = reader.chunk_ended and data[-1:] == b"\n" and not self.request.http10
        if self._response is not None:
            self._forward_response(self._response, b"")
            return
        while reader.messages:
            response = reader.messages.popleft()
            if response.status >= 200:
                self._response = response
                self._forward_response(response, self._final_head(response))
                return
            if response.status == 101:
                self._switch(response)
                return
            if not self.request.http10:
                self._client.write(_head(response, []))
        if reader.failure is not None:
            self.fail(Failure.BAD_RESPONSE)

    def _show(self) -> None:
        for chunk, at in self._unshown:
            self._tap.response_data(chunk[len(SIZE_LINES[len(chunk)]) : -2], at)
        self._unshown.clear()

    def _final_head(self, response: Message) -> bytes:
        """Settles how the client will find the body's end, and whether its connection outlives that."""
        ours = []
        keep = self._client_may_stay()
        if self.request.http10:
            response.headers = [header for header in response.headers if header[0].lower() != b"transfer-encoding"]
            keep = keep and b"content-length" in response.noted
            if keep:
                ours.append((b"Connection", b"keep-alive"))
        elif response.chunked:
            self._chunk_response = True
        elif _ends_at_close(response):
            # Were it to end at our close too, a cut body would look whole.
            self._chunk_response = True
            ours.append((b"Transfer-Encoding", b"chunked"))
        if not keep:
            ours.append((b"Connection", b"close"))
        self._keep_client = keep
        return _head(response, ours)

    def _forward_response(self, response: Message, head: bytes) -> None:
        data = response.take_body()
        framed = response.chunk(data) if self._chunk_response else data
        if head:
            self._client.write_soon(head + framed)
            self._tap.response_head(response.status, response.headers)
        else:
            self._client.write(framed)
        if data:
            self._tap.response_data(data, self._progress_at)
        reader = self._reader
        if response.complete:
            # A line that has anything left in it, either way, could hand the next caller this one's bytes.
            if clean := response.keep_alive and self.request.complete and reader.at_rest():
                self._line.release(response.noted.get(b"keep-alive"))
            else:
                self._line.abort()
            self._tap.close(Ending.COMPLETE)
            self._conversation.call_ended(self._keep_client, clean)
        elif reader.failure is not None:
            self.fail(Failure.BAD_RESPONSE)

    def _switch(self, response: Message) -> None:
        if not self.request.websocket or self._reader.tail is None:
            self.fail(Failure.BAD_RESPONSE)
            return
        self.tunnelled = True
        self._client.write(_head(response, WEBSOCKET) + self._reader.tail)
        self._tap.response_head(response.status, response.headers)
        self._tap.close(Ending.UPGRADED)
        self._conversation.call_tunnelled(self)

    def upstream_closed(self, clean: bool) -> None:
        response = self._response
        if clean and response is not None and _ends_at_close(response):
            response.complete, response.keep_alive = True, False
            self._forward_response(response, b"")
        else:
            self.fail(Failure.UPSTREAM_CLOSED)

    # Backpressure and time.

    def upstream_blocked(self, blocked: bool) -> None:
        self.blocked = blocked
        self._progress_at = self._clock()
        self._conversation.regulate()

    def client_blocked(self, blocked: bool) -> None:
        self._progress_at = self._clock()
        if blocked:
            self._line.pause()
        else:
            self._line.resume()

    def deadline(self) -> tuple[float, Failure]:
        """When the call will have waited too long, and for whom."""
        timeouts = self._upstream.route.timeouts
        if self._line.dialling:
            return inf, Failure.CONNECT_TIMEOUT  # the dialler keeps this one
        if self._conversation.blocked:
            return self._progress_at + timeouts.write, Failure.SLOW_CLIENT
        if self.blocked:
            return self._progress_at + timeouts.write, Failure.WRITE_TIMEOUT
        if not self.request.complete and self._response is None:
            return self._progress_at + timeouts.write, Failure.SLOW_CLIENT
        return inf if self.tunnelled else self._progress_at + timeouts.read, Failure.READ_TIMEOUT

    # Endings.

    def fail(self, failure: Failure, detail: str = "") -> None:
        self._line.abort()
        keep = False
        if self._response is None and not self.tunnelled:
            keep = self._client_may_stay()
            route = self._upstream.route
            where = f"route {route.name} to {route.url.authority}" + (f": {detail}" if detail else "")
            self._client.write(failure.response(where, close=not keep, head_only=self.request.method == b"HEAD"))
        elif self._response is not None and self.request.http10 and b"content-length" not in self._response.noted:
            self._client.reset()  # this client would take a close for the body's end
        if not self.tunnelled:
            self._show()
            self._tap.close(failure.ending)
        self._conversation.call_ended(keep, clean=False)

    def client_left(self) -> None:
        if self.tunnelled:
            self._line.close()
        else:
            self._line.abort()
            self._show()
            self._tap.close(Ending.CLIENT_LEFT)

    def _client_may_stay(self) -> bool:
        return self.request.keep_alive and self.request.complete and not self._conversation.draining


def _head(response: Message, ours: list[tuple[bytes, bytes]]) -> bytes:
    return encode_head(b"HTTP/1.1 %d %b" % (response.status, response.line), response.headers + ours)


def _ends_at_close(response: Message) -> bool:
    return not (response.complete or response.chunked or b"content-length" in response.noted)
