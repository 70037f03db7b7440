"""One JSON line for each call."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from prometheus_client import Metric

from proxy.telemetry.exposition import counter, gauge
from proxy.telemetry.record import Record
from proxy.telemetry.spool import STDOUT, Spool
from shadow.outcomes import Outcome

# As plain strings, which encode several times faster than enum members.
NAMES = {outcome: (outcome.tier.value, outcome.value) for outcome in Outcome}

encode = msgspec.json.Encoder().encode


class Line(msgspec.Struct, gc=False):
    time: datetime
    route: str
    source: str
    api: str | None
    model: str | None
    served_model: str | None
    status: int | None
    streamed: bool
    tier: str
    outcome: str
    finish_reason: str | None
    refusal_source: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    reasoning_tokens: int | None
    text_chars: int | None
    tool_calls: int | None
    duration_seconds: float
    first_token_seconds: float | None


class CallLog:
    def __init__(self) -> None:
        self._spool = Spool(STDOUT)
        self._on = False

    def send_to(self, path: Path | None) -> None:
        """None is off, and a file named "-" is stdout."""
        if path is not None:
            self._spool.destination = STDOUT if path.name == "-" else path
        self._on = path is not None

    def add(self, record: Record) -> None:
        if not self._on:
            return
        shape = record.shape
        tier, outcome = NAMES[record.outcome]
        first_token = shape.first_token_seconds
        line = Line(
            datetime.fromtimestamp(record.time, UTC),
            record.route,
            record.source,
            shape.api,
            shape.model,
            shape.served_model,
            record.status,
            shape.streamed,
            tier,
            outcome,
            shape.finish_reason,
            shape.refusal_source,
            shape.input_tokens,
            shape.output_tokens,
            shape.cached_tokens,
            shape.reasoning_tokens,
            shape.text_chars,
            shape.tool_calls,
            record.duration_seconds * 1e6 // 1 / 1e6,  # whole microseconds, at a fifth of the cost of round()
            None if first_token is None else first_token * 1e6 // 1 / 1e6,
        )
        self._spool.write(encode(line) + b"\n")

    def flush(self, seconds: float) -> None:
        self._spool.flush(seconds)

    def collect(self) -> Iterator[Metric]:
        spool = self._spool
        yield gauge("call_log_up", "0 while writing the call log fails or is stuck.", spool.working or not self._on)
        yield gauge("call_log_waiting_lines", "Call log lines not yet written.", spool.waiting)
        yield counter("call_log_dropped_lines", "Call log lines dropped because too many were waiting.", spool.dropped)
        yield counter("call_log_write_errors", "Failed attempts to write the call log.", spool.errors)
