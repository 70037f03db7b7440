"""The tap that keeps one call's bytes. It runs for every chunk, so it only appends and counts."""

from collections.abc import Callable
from time import monotonic, time

from proxy.telemetry.record import Record
from shadow.classify import may_be_llm_call
from shadow.exchange import Ending, Exchange, Headers
from shadow.outcomes import Outcome
from shadow.reading import Shape

CHUNK_OVERHEAD = 80  # what keeping a chunk costs besides its bytes: two objects and two list slots
PACK = 64  # chunks


class Buffers:
    """The limits and the memory that all captures share."""

    __slots__ = ("max_body", "max_total", "past_limit", "total")

    def __init__(self) -> None:
        self.max_body = self.max_total = self.total = 0
        self.past_limit = {"max_body": 0, "max_buffered": 0}

    def let_go(self, size: int) -> None:
        self.past_limit["max_body" if size > self.max_body else "max_buffered"] += 1
        self.total -= size


class Capture:
    duration: float  # these three are set when it closes
    _time: float
    _ending: Ending

    def __init__(
        self,
        route: str,
        source: str,
        method: bytes,
        target: bytes,
        headers: Headers,
        buffers: Buffers,
        ended: Callable[["Capture"], None],
    ) -> None:
        self.route, self.source = route, source
        self.request_size = self.response_size = 0
        self.record: Record | None = None  # once it has been read
        self._method, self._target, self._headers = method, target, headers
        self._buffers, self._ended, self._started = buffers, ended, monotonic()
        self._request: list[bytes] | None = [] if may_be_llm_call(method, target) else None
        self._status: int | None = None
        self._response_headers: Headers = ()
        self._response: list[bytes] | None = []
        self._arrivals: list[float] = []
        # A long stream's earlier chunks and their arrivals. The garbage collector learns to pass over such tuples,
        # whereas in lists it would visit every chunk of every open stream.
        self._packs: list[tuple[tuple[bytes, ...], tuple[float, ...]]] | None = None

    def request_data(self, data: bytes) -> None:
        if self._request is not None:
            self._request.append(data)
            size, buffers = len(data) + CHUNK_OVERHEAD, self._buffers
            self.request_size += size
            buffers.total += size
            if self.request_size > buffers.max_body or buffers.total > buffers.max_total:
                buffers.let_go(self.request_size)
                self._request, self.request_size = None, 0

    def response_head(self, status: int, headers: Headers) -> None:
        self._status = status
        self._response_headers = headers
        if self._request is None and status < 400:  # an answer cannot be judged without its request, but an error can
            self._response = None

    def response_data(self, data: bytes, at: float) -> None:
        if (chunks := self._response) is not None:
            chunks.append(data)
            self._arrivals.append(at - self._started)
            size, buffers = len(data) + CHUNK_OVERHEAD, self._buffers
            self.response_size += size
            buffers.total += size
            if self.response_size > buffers.max_body or buffers.total > buffers.max_total:
                buffers.let_go(self.response_size)
                self._response, self._arrivals, self._packs, self.response_size = None, [], None, 0
            elif len(chunks) == PACK:
                self._packs = self._packs or []
                self._packs.append((tuple(chunks), tuple(self._arrivals)))
                self._response, self._arrivals = [], []

    def close(self, ending: Ending) -> None:
        self.duration = monotonic() - self._started
        self._time = time()
        self._ending = ending
        self._ended(self)

    def exchange(self) -> Exchange:
        if self._packs:
            chunks: list[bytes] = []
            arrivals: list[float] = []
            for some_chunks, some_arrivals in (*self._packs, (self._response or (), self._arrivals)):
                chunks += some_chunks
                arrivals += some_arrivals
            self._response, self._arrivals, self._packs = chunks, arrivals, None
        return Exchange(
            self._method,
            self._target,
            self._headers,
            None if self._request is None else b"".join(self._request),
            self._status,
            self._response_headers,
            self._response,
            self._arrivals,
            self._ending,
        )

    def lines(self) -> int:
        return b"".join(self.exchange().response_chunks or ()).count(b"\n")

    def compressed(self) -> bool:
        kept = (*(self._headers if self._request else ()), *(self._response_headers if self.response_size else ()))
        return any(name.lower() == b"content-encoding" for name, _ in kept)

    def settle(self, outcome: Outcome, shape: Shape) -> None:
        """Frees the bodies, since a door may hold on to its tap for as long as a connection lasts."""
        self.record = Record(self._time, self.route, self.source, self._status, self.duration, outcome, shape)
        self._buffers.total -= self.request_size + self.response_size
        self._request = self._response = self._packs = None
        self._arrivals = []
