"""HTTP/1.1 messages: bytes to messages with httptools, and back. Hop-by-hop headers end here."""

from collections import deque

import msgspec
from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser, HttpResponseParser

from proxy.relay.failures import Failure, RelayError
from shadow.exchange import Headers
from shadow.marks import SOURCE_HEADER

MAX_HEAD = 128 * 1024  # also bounds trailers and chunk extensions

DROPPED = frozenset(
    {b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization", b"proxy-connection", b"te"}
    | {b"upgrade", SOURCE_HEADER}
)
# Kept even when Connection names them: without them the next hop would read another message than we did.
ESSENTIAL = frozenset({b"content-length", b"transfer-encoding", b"host"})
NOTED = DROPPED | ESSENTIAL
COMMA = ord(",")  # `in` is several times faster with an int than with bytes
WEBSOCKET = [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]


class Message(msgspec.Struct, eq=False, gc=False):
    """A request or a response, as far as it has arrived."""

    method: bytes = b""
    status: int = 0
    line: bytes = b""  # a request's target, or a response's reason phrase
    headers: list[tuple[bytes, bytes]] = []  # those to forward
    noted: dict[bytes, bytes] = {}  # by lower-case name, repeats joined with commas
    host_at: int | None = None  # where Host is among the headers
    http10: bool = False
    keep_alive: bool = False
    chunked: bool = False
    websocket: bool = False
    body: list[bytes] = []  # not yet taken
    trailers: Headers = ()
    complete: bool = False

    def take_body(self) -> bytes:
        data = b"".join(self.body)
        self.body.clear()
        return data

    def chunk(self, data: bytes) -> bytes:
        """`data` in chunked framing. An empty chunk would end the body, so only a complete message gets one."""
        framed = b"%x\r\n%b\r\n" % (len(data), data) if data else b""
        return framed + encode_head(b"0", self.trailers) if self.complete else framed


def encode_head(first_line: bytes, headers: Headers) -> bytes:
    return b"\r\n".join([first_line, *map(b": ".join, headers), b"\r\n"])


class Reader:
    """Takes one direction's bytes and queues each message once its head is whole. httptools calls the on_ methods."""

    _parser: HttpRequestParser | HttpResponseParser
    _message: Message
    _fields: list[tuple[bytes, bytes]]  # trailers come through on_header too

    def __init__(self) -> None:
        self.messages: deque[Message] = deque()
        self.failure: Failure | None = None  # why nothing after these messages can be read
        self.tail: bytes | None = None  # what followed a WebSocket handshake
        self.in_head = False
        self._stalled = 0  # bytes fed since the parser last finished anything; it has no limit of its own

    def feed(self, data: bytes) -> None:
        if self.tail is not None:
            self.tail += data
            return
        self._stalled += len(data)
        while data and self.failure is None:
            try:
                self._parser.feed_data(data)
                break
            except HttpParserUpgrade as upgrade:
                data = data[upgrade.args[0] :]
                if self._message.websocket:
                    self.tail = data
                    break
                self._decline_upgrade()
            except HttpParserError as error:
                cause = error.__context__
                self.failure = cause.failure if isinstance(cause, RelayError) else Failure.MALFORMED
        if self._stalled > MAX_HEAD:
            self.failure = self.failure or Failure.HEAD_TOO_LARGE

    def close(self) -> None:
        """The parser and this reader hold each other; parting them spares the garbage collector."""
        del self._parser

    def _decline_upgrade(self) -> None:
        self.failure = Failure.MALFORMED

    def on_message_begin(self) -> None:
        self._message = message = Message()
        self._fields = message.headers
        self.in_head = True

    def on_header(self, name: bytes, value: bytes) -> None:
        key = name.lower()
        if key not in NOTED:
            self._fields.append((name, value))
        elif self.in_head:
            message = self._message
            noted = message.noted
            noted[key] = noted[key] + b"," + value if key in noted else value
            if key in ESSENTIAL:
                if key == b"host":
                    message.host_at = len(message.headers)
                message.headers.append((name, value))

    def on_body(self, data: bytes) -> None:
        self._message.body.append(data)
        self._stalled = 0

    def on_message_complete(self) -> None:
        self._message.complete = True
        self._stalled = 0

    def _finish_head(self) -> Message:
        message, parser = self._message, self._parser
        noted = message.noted
        # Measuring costs, and mostly too few bytes were fed for there to be any doubt.
        if not 0 < self._stalled <= MAX_HEAD and len(encode_head(message.line, message.headers)) > MAX_HEAD:
            raise RelayError(Failure.HEAD_TOO_LARGE)
        message.keep_alive = parser.should_keep_alive()
        # Asking is slow, and only HTTP/1.1 is kept alive without a header that says so.
        unasked = message.keep_alive and b"connection" not in noted and b"proxy-connection" not in noted
        if not unasked and (version := parser.get_http_version()) != "1.1":
            if version != "1.0":
                raise RelayError(Failure.MALFORMED)
            message.http10 = True
        if b"transfer-encoding" in noted:
            coding = noted[b"transfer-encoding"].rstrip(b" ").lower()  # after a tab, the parser would see no chunks
            if coding != b"chunked" or message.http10 or b"content-length" in noted:
                raise RelayError(Failure.MALFORMED)
            message.chunked = True
            self._fields = message.trailers = []
        if b"connection" in noted and (options := noted[b"connection"].lower()) != b"keep-alive":
            self._drop_named(options)
        if b"upgrade" in noted:
            message.websocket = parser.should_upgrade() and noted[b"upgrade"].strip().lower() == b"websocket"
        self.in_head = False
        self._stalled = 0
        return message

    def _drop_named(self, options: bytes) -> None:
        message = self._message
        named = {option.strip() for option in options.split(b",")} - ESSENTIAL
        message.headers = [header for header in message.headers if header[0].lower() not in named]
        message.host_at = next((at for at, (name, _) in enumerate(message.headers) if name.lower() == b"host"), None)


class RequestReader(Reader):
    """Reads every request on one client connection."""

    _parser: HttpRequestParser

    def __init__(self) -> None:
        super().__init__()
        self._parser = HttpRequestParser(self)

    def on_url(self, fragment: bytes) -> None:
        self._message.line += fragment

    def on_headers_complete(self) -> None:
        request = self._finish_head()
        request.method = self._parser.get_method()
        if request.method == b"CONNECT" or request.line[:1] != b"/":
            raise RelayError(Failure.NOT_A_PROXY)
        if request.host_at is not None and COMMA in request.noted[b"host"]:  # two hosts
            raise RelayError(Failure.MALFORMED)
        if request.websocket:
            if request.http10 or request.chunked or int(request.noted.get(b"content-length", 0)):
                request.websocket = False
            else:
                request.keep_alive = False  # if the upstream declines, what follows may not be HTTP
        self.messages.append(request)

    def _decline_upgrade(self) -> None:
        """httptools skips the body of a request that offers an upgrade, as Java's client does with h2c on any POST.

        So a new parser is led to where the body begins, by a head that has the same framing and no offer.
        """
        request = self._message
        framing = [(name, request.noted[name]) for name in ESSENTIAL if name in request.noted]
        self._parser = HttpRequestParser(self)
        self._parser.feed_data(encode_head(b"POST / HTTP/1.1", framing))
        stand_in = self.messages.pop()
        request.complete, request.trailers = stand_in.complete, stand_in.trailers
        self._message = request


class ResponseReader(Reader):
    """Reads the interim responses to one request, and the final one. Once at rest, it may do so for another."""

    _parser: HttpResponseParser

    def __init__(self, method: bytes = b"GET") -> None:
        super().__init__()
        self._parser = HttpResponseParser(self)
        self.expect(method)

    def expect(self, method: bytes) -> None:
        self._head_only = method == b"HEAD"
        self._answered = False
        self.chunk_ended = False  # and no other's size has been read since

    def at_rest(self) -> bool:
        """Whether nothing came after the complete response."""
        return self.failure is None and not self.in_head

    def on_chunk_header(self) -> None:
        self.chunk_ended = False

    def on_chunk_complete(self) -> None:
        self.chunk_ended = True

    def on_status(self, fragment: bytes) -> None:
        self._message.line += fragment

    def on_headers_complete(self) -> None:
        if self._answered:
            raise RelayError(Failure.MALFORMED)
        response = self._finish_head()
        response.status = status = self._parser.get_status_code()
        if status < 100:
            raise RelayError(Failure.MALFORMED)
        self.messages.append(response)
        self._answered = status >= 200
        if self._answered and (self._head_only or status in (204, 304)):
            # Its headers describe a body that is not sent, and the parser cannot be told of a HEAD.
            response.complete, response.chunked = True, False
            if self._head_only:
                raise RelayError(Failure.MALFORMED)  # stops the parser, and keeps the line from being used again
