"""One client connection: it takes its requests in turn, and knows when to stop reading and when to close."""

from proxy.relay.call import Call
from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import RequestReader, ResponseReader
from proxy.relay.ports import Client, Clock, Director
from proxy.tap import Observer

HEAD_SECONDS = 60.0  # for a request's whole head, however it trickles in
# Longer than clients keep idle connections (Go 90 s, OkHttp 5 min), so that it is they who close.
IDLE_SECONDS = 620.0
CLOSING_SECONDS = 60.0  # for a client to take its last bytes


class Conversation:
    def __init__(self, client: Client, router: Director, observer: Observer, clock: Clock) -> None:
        self.client = client
        self.clock = clock
        self.call: Call | None = None
        self.blocked = False  # the client has more to take than we should hold
        self.draining = False
        self.responses = ResponseReader()
        self._router = router
        self._observer = observer
        self._reader = RequestReader()
        self._closing = False
        self._paused = False
        self._since = clock()  # when the wait for a request, for the rest of its head, or for the close began

    # From the client.

    def client_data(self, data: bytes) -> None:
        if self._closing:
            return
        reader, call = self._reader, self.call
        if call is None:
            was_in_head = reader.in_head
            reader.feed(data)
            if reader.in_head and not was_in_head:
                self._since = self.clock()
            self._take_turn()
        elif call.tunnelled:
            call.tunnel_up(data)
        elif call.request.complete:
            reader.feed(data)
        else:
            reader.feed(data)
            if reader.failure is None or call.request.complete:
                call.forward_request()
            else:
                call.fail(reader.failure)
        self.regulate()

    def client_blocked(self, blocked: bool) -> None:
        self.blocked = blocked
        if self.call is not None:
            self.call.client_blocked(blocked)
        elif not self._closing:
            self._since = self.clock()
            self._take_turn()
            self.regulate()

    def client_left(self) -> None:
        call, self.call = self.call, None
        self._closing = True
        if call is not None:
            call.client_left()
        self._reader.close()
        self.responses.close()
        del self.client  # which holds us; with thousands of streams open, a full garbage collection is a stall

    # From the call.

    def call_tunnelled(self, call: Call) -> None:
        early, self._reader.tail = self._reader.tail, b""
        call.tunnel_up(early or b"")
        self.regulate()

    def call_ended(self, keep: bool, clean: bool) -> None:
        """`clean` is whether its response was read to the end, with nothing left over."""
        assert self.call is not None
        if not clean:
            self.responses.close()
            self.responses = ResponseReader()
        request, self.call = self.call.request, None
        self._since = self.clock()
        if not keep or self.draining:
            self._close(unread=not request.complete or request.websocket)
        elif self._paused:  # as it is whenever a request is waiting
            self._take_turn()
            self.regulate()

    def regulate(self) -> None:
        """Reads from the client only while what is read can go on at once."""
        reader, call = self._reader, self.call
        waiting = reader.messages or reader.tail or reader.failure or (call is not None and call.blocked)
        pause = bool(waiting) and not self._closing
        if pause is not self._paused:
            self._paused = pause
            if pause:
                self.client.pause()
            else:
                self.client.resume()

    # From the server.

    def check_time(self) -> float:
        """Acts on a deadline that has passed. Returns the seconds until the next one."""
        if self.call is not None:
            deadline, failure = self.call.deadline()
        elif self._closing:
            deadline = self._since + CLOSING_SECONDS
        else:
            deadline = self._since + (HEAD_SECONDS if self._reader.in_head else IDLE_SECONDS)
        if (left := deadline - self.clock()) > 0:
            return left
        if self.call is not None:
            self.call.fail(failure)
        elif self._closing:
            self.client.abort()
        elif self._reader.in_head:
            self._refuse(Failure.SLOW_CLIENT)
        else:
            self._close(unread=False)
        return CLOSING_SECONDS

    def drain(self) -> None:
        """The call that is open, or whose head is arriving, is the last."""
        self.draining = True
        if self.call is None and not self._reader.in_head and not self._closing:
            self._close(unread=False)

    def shut_down(self) -> None:
        if self.call is not None:
            self.call.fail(Failure.SHUTDOWN)
        self.client.abort()

    def _take_turn(self) -> None:
        reader = self._reader
        if self.blocked:
            return
        if reader.messages and (reader.failure is None or reader.messages[0].complete):
            request = reader.messages.popleft()
            try:
                upstream, target, source = self._router.direct(request)
            except RelayError as error:
                self._refuse(error.failure, error.detail, head_only=request.method == b"HEAD")
            else:
                self.call = Call(self, request, upstream)
                self.call.begin(target, source, self._observer)
        elif reader.failure is not None:
            self._refuse(reader.failure)

    def _refuse(self, failure: Failure, detail: str = "", head_only: bool = False) -> None:
        self.client.write(failure.response(detail, head_only=head_only))
        self._close(unread=True)
        self._observer.rejected(failure.reason)

    def _close(self, unread: bool) -> None:
        unread = unread or self._paused or self._reader.in_head
        self._closing = True
        self._since = self.clock()
        self.regulate()
        if unread:
            self.client.linger()
        else:
            self.client.close()
