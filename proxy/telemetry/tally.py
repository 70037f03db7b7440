"""The sums over the calls of one route, source and model, in plain numbers that are cheap to add to."""

from bisect import bisect_left
from collections.abc import Sequence

from proxy.telemetry.record import Record
from shadow.outcomes import ANSWERED, Outcome

OTHER = "other"
MAX_VALUES = 12  # status codes, finish reasons or served models of one tally; later ones are OTHER
MAX_TOKENS = 10**9  # in one call; whatever a provider claims, a counter must neither fall nor overflow

# Past the ten minutes for which a reasoning model may be silent.
SECONDS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0)
SIZES = (0, 16, 64, 256, 1024, 4096, 16384, 65536)


Counts = dict[int | str, int]


class Histogram:
    __slots__ = ("bounds", "counts", "sum")

    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)  # not cumulative; the last is past every bound
        self.sum = 0.0

    def add(self, value: float) -> None:
        self.counts[bisect_left(self.bounds, value)] += 1
        self.sum += value


class Tally:
    def __init__(self, route: str, model: str, source: str) -> None:
        self.labels = (route, model, source)
        self.outcomes = dict.fromkeys(Outcome, 0)
        self.input = self.cached = self.output = self.reasoning = 0  # tokens; no token is in two
        self.statuses: Counts = {}
        self.finish_reasons: Counts = {}
        self.served_models: Counts = {}
        self.duration = Histogram(SECONDS)
        self.first_token = Histogram(SECONDS)
        self.answer_length = Histogram(SIZES)
        self.reasoning_length = Histogram(SIZES)
        self.headroom: dict[str, float] = {}
        self._shared = model == OTHER

    def add(self, record: Record) -> None:
        shape = record.shape
        self.outcomes[record.outcome] += 1
        self.duration.add(record.duration_seconds)
        if record.status is not None:
            _count(self.statuses, record.status)
        if shape.finish_reason:
            _count(self.finish_reasons, shape.finish_reason)
        if shape.served_model:  # an upstream may echo the junk that it was asked for
            _count(self.served_models, OTHER if self._shared else shape.served_model)
        if shape.first_token_seconds is not None:
            self.first_token.add(shape.first_token_seconds)
        if record.outcome in ANSWERED:  # an absent answer is not a short one
            if shape.text_chars is not None:
                self.answer_length.add(shape.text_chars)
            if shape.reasoning_tokens is not None and 0 <= shape.reasoning_tokens < MAX_TOKENS:
                self.reasoning_length.add(shape.reasoning_tokens)
        if shape.requests_headroom is not None:
            self.headroom["requests"] = shape.requests_headroom
        if shape.tokens_headroom is not None:
            self.headroom["tokens"] = shape.tokens_headroom

        cached, reasoning = shape.cached_tokens or 0, shape.reasoning_tokens or 0
        fresh, visible = (shape.input_tokens or 0) - cached, (shape.output_tokens or 0) - reasoning
        if 0 < fresh < MAX_TOKENS:
            self.input += fresh
        if 0 < cached < MAX_TOKENS:
            self.cached += cached
        if 0 < visible < MAX_TOKENS:
            self.output += visible
        if 0 < reasoning < MAX_TOKENS:
            self.reasoning += reasoning


def _count(counts: Counts, value: int | str) -> None:
    if value in counts:
        counts[value] += 1
    elif len(counts) < MAX_VALUES:
        counts[value] = 1
    else:
        counts[OTHER] = counts.get(OTHER, 0) + 1
