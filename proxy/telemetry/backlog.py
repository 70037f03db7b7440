"""Reading each call once its client has been served, and handing the records on in the order that calls ended."""

import asyncio
import functools
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

from proxy.telemetry import faults
from proxy.telemetry.capture import Capture
from proxy.telemetry.metrics import PRODUCTION
from proxy.telemetry.record import Consumer
from proxy.telemetry.redaction import Redactor
from proxy.telemetry.settings import ObserveSettings
from shadow.classify import read_calls
from shadow.classify.call import Opened
from shadow.classify.refusal import Refusals
from shadow.outcomes import Outcome
from shadow.reading import Shape

# Up to these sizes a call is read on the event loop, in about a millisecond. Of a request, little is read.
INLINE_REQUEST, INLINE_RESPONSE, INLINE_LINES = 512 * 1024, 96 * 1024, 1500
TINY = 16 * 1024  # too few bytes to be slow, whatever they are
# A call waits this long for others, unless they fill a batch sooner: so many, or one that is as large as the above.
GATHER_SECONDS, BATCH = 0.02, 48
STEP_SECONDS = 0.001
BEHIND = 2000  # with more calls unread than this, catching up comes before taking turns
MAX_WAITING = 20_000  # calls behind a large one that is still being read

# Sees each production call to a model before its bodies are freed: the route, the call, its outcome and its seconds.
Onlooker = Callable[[str, Opened, Outcome, float], None]
Read = tuple[Opened, Outcome] | None  # None is a fault


class Backlog:
    def __init__(self, consumers: Sequence[Consumer], onlooker: Onlooker) -> None:
        self.faults = {"reading": 0, "recording": 0, "backlog": 0}
        self._consumers, self._onlooker = consumers, onlooker
        self._loop = asyncio.get_running_loop()
        self._thread = ThreadPoolExecutor(1, "reader")
        self._redactor = Redactor()
        self._unread: deque[tuple[Capture, float]] = deque()  # each with its share of a batch
        self._waiting: deque[Capture] = deque()  # for their records, or behind one that is
        self._gathered = 0.0
        self._gathering = self._scheduled = False

    def configure(self, settings: ObserveSettings) -> None:
        self._max_inflated = settings.max_inflated
        self._refusals = Refusals(settings.refusal_phrases)

    def add(self, call: Capture) -> None:
        share = 1 / BATCH + call.request_size / INLINE_REQUEST + call.response_size / INLINE_RESPONSE
        self._unread.append((call, share))
        self._gathered += share
        if self._gathered >= 1:
            self._schedule()
        elif not self._gathering:
            self._gathering = True
            self._loop.call_later(GATHER_SECONDS, self._stop_gathering)

    async def flush(self, seconds: float) -> None:
        """Hands on every call that has ended; as `unobserved`, if reading it takes longer than this."""
        deadline = monotonic() + seconds
        while self._unread or self._waiting:
            if self._waiting and monotonic() > deadline:
                self._give_up(self._waiting[0])
            self._schedule()
            await asyncio.sleep(STEP_SECONDS)

    def _stop_gathering(self) -> None:
        self._gathering = False
        self._schedule()

    def _schedule(self) -> None:
        # Not at once: the event loop sends what was written to a client only at the end of its turn.
        if not self._scheduled:
            self._scheduled = True
            self._loop.call_soon(self.work)

    def work(self) -> None:
        """At least one batch, which is all that has gathered unless we are behind."""
        self._scheduled, self._gathered = False, 0
        unread, waiting = self._unread, self._waiting
        deadline = monotonic() + STEP_SECONDS
        while unread or (waiting and waiting[0].record):
            self._read_batch()
            self._hand_on()
            if (unread or waiting) and monotonic() > deadline and len(unread) < BEHIND:
                self._schedule()
                return

    def _read_batch(self) -> None:
        batch: list[Capture] = []
        unread, filled = self._unread, 0.0
        while unread and filled < 1:
            call, share = unread.popleft()
            self._waiting.append(call)
            if share > 1 or (call.response_size > TINY and call.lines() > INLINE_LINES):
                self._read_in_thread(call)
            else:
                batch.append(call)
                filled += share
        for call, read in zip(batch, self._read(batch, min(TINY, self._max_inflated)), strict=True):
            # A small compressed body may inflate past what is read here, and still be within the real limit.
            if read and (read[1] is Outcome.UNOBSERVED or read[0].shape.model is None) and call.compressed():
                self._read_in_thread(call)
            else:
                self._settle(call, read)

    def _read(self, calls: list[Capture], max_inflated: int) -> Sequence[Read]:
        """On the loop or in the thread."""
        try:
            reads = read_calls([call.exchange() for call in calls], self._refusals, max_inflated)
            for opened, _ in reads:
                self._redactor.redact(opened.shape, opened.exchange)
        except Exception as error:
            if len(calls) > 1:  # only the call that set it off is lost
                return [self._read([call], max_inflated)[0] for call in calls]
            faults.report("reading a call", error)
            return [None]
        return reads

    def _read_in_thread(self, call: Capture) -> None:
        future = self._loop.run_in_executor(self._thread, self._read, [call], self._max_inflated)
        future.add_done_callback(functools.partial(self._was_read, call))

    def _was_read(self, call: Capture, future: "asyncio.Future[Sequence[Read]]") -> None:
        if call.record is None:
            [read] = future.result()
            self._settle(call, read)
            self._schedule()
            if read:
                self._thread.submit(_take_apart, read[0])

    def _give_up(self, call: Capture) -> None:
        if call.record is None:
            self._settle(call, None, "backlog")

    def _settle(self, call: Capture, read: Read, stage: str = "reading") -> None:
        if read is None:
            self.faults[stage] += 1
            call.settle(Outcome.UNOBSERVED, Shape())
            return
        opened, outcome = read
        if opened.carrier and call.source == PRODUCTION:
            try:
                self._onlooker(call.route, opened, outcome, call.duration)
            except Exception as error:
                self.faults["recording"] += 1
                faults.report("sampling a call", error)
        call.settle(outcome, opened.shape)

    def _hand_on(self) -> None:
        """Up to two batches, so as to gain on those that come."""
        waiting = self._waiting
        for _ in range(2 * BATCH):
            if len(waiting) > MAX_WAITING:
                self._give_up(waiting[0])
            if not waiting or (record := waiting[0].record) is None:
                return
            waiting.popleft()
            for consume in self._consumers:
                try:
                    consume(record)
                except Exception as error:
                    self.faults["recording"] += 1
                    faults.report("recording a call", error)


def _take_apart(call: Opened) -> None:
    """Freed at once, the pieces of a stream of 100,000 events would hold up the event loop for 15 ms."""
    for pieces in (call.exchange.response_chunks, call.chunks, call.exchange.chunk_seconds, call.events.payloads):
        while isinstance(pieces, list) and pieces:
            del pieces[-1000:]
