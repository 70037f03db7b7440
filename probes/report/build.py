"""Reading a target's report from the store."""

import math
from itertools import pairwise
from statistics import median_low

from probes.errors import StoreError
from probes.report.tally import Tally
from probes.report.view import TargetReport
from probes.store.audit import BrokenTrailError, Progress, walk
from probes.store.entries import AnyEntry, Decision, Round, VerdictChange
from probes.store.interface import END, Store
from probes.store.period import DAY, Period
from probes.store.records import Record

DEFAULT_DAYS = 30
DEFAULT_EVERY = 3600
MOST_EVENTS = 500  # of each kind, in a sketch
MOST_RESULTS, LEAST_ROUNDS = 40_000, 12  # a large suite's sketch has fewer rounds


def build_target(
    store: Store, name: str, period: Period, now: float, every: float | None, progress: Progress | None = None
) -> TargetReport:
    """All of the period's records, each checked against the chain."""
    report, tally = _begin(store, name, period, now, every)
    covered = Period(report.start, report.end)
    try:
        for _, record in walk(store, name, covered, progress):
            report.first, report.last = report.first or record.number, record.head
            if covered.holds(record.time):
                _add(tally, record)
    except BrokenTrailError as error:
        report.damage = str(error)
    tally.finish()
    return report


def sketch_target(store: Store, name: str, seconds: float, now: float, every: float, rounds: int) -> TargetReport:
    """The last `seconds`, at a cost that does not grow with them: for the timeline and the events, not the totals.

    It has every verdict change, gap and decision, but only about `rounds` rounds, evenly spread back from the latest.
    """
    start = now - seconds
    span = store.span(name, start, now + DAY)
    events: dict[int, Record] = {}
    for kind in ("verdict", "gap", "decision"):
        found = store.of_kind(name, kind, span, MOST_EVENTS, newest_first=True)
        events |= {record.number: record for record in found}
        if len(found) == MOST_EVENTS:
            # A shorter period, rather than one with alarms missing.
            start, span = found[-1].time, range(found[-1].number, span.stop)
    report, tally = _begin(store, name, Period(start), now, every)
    sampled = set(span[:1])
    for latest in store.of_kind(name, "round", span, 1, newest_first=True):
        rounds = min(rounds, max(MOST_RESULTS // _size(latest), LEAST_ROUNDS))
        sampled |= set(range(latest.number, span.start, -math.ceil(len(span) / rounds)))
    # The first round that is kept, and the first after each gap, say what the verdict was from then on.
    for after in (span.start, *(number for number, record in events.items() if record.kind == "gap")):
        sampled |= {it.number for it in store.of_kind(name, "round", range(after, span.stop), 1, newest_first=False)}
    for number in sorted(sampled | events.keys()):
        for record in [events[number]] if number in events else store.page(name, range(number, number + 1)):
            if number in span:
                if record.kind == "round":
                    tally.skip_to(record.time)
                _add(tally, record)
    tally.finish()
    return report


def _begin(store: Store, name: str, period: Period, now: float, every: float | None) -> tuple[TargetReport, Tally]:
    """A period with no start covers 30 days, or the trail if that is younger. None runs past the present."""
    head = store.head(name)
    began = min(_time_of(store, name, 1, now), now)
    # Another replica's clock may be a little ahead of ours.
    end = min(period.end, max(now, min(_time_of(store, name, head.number, now), now + DAY) + 0.001))
    start = period.start
    if start == -math.inf:
        start = max(end - DEFAULT_DAYS * DAY, began if head.number and began < end else -math.inf)
    report = TargetReport(name, start, max(start, end), head, None, None)
    last_round = _read_opening(store, report) if began < start else None
    return report, Tally(report, max(start, began), every or _usual_interval(store, name), last_round)


def _add(tally: Tally, record: Record) -> None:
    if record.body is None:
        tally.add_pruned(record.time)
    else:
        tally.add(record.entry())


def _size(record: Record) -> int:
    entry = record.entry()
    return max(len(entry.results), 1) if isinstance(entry, Round) else 1


def _usual_interval(store: Store, name: str) -> float:
    """For a target whose config is not at hand."""
    records = store.of_kind(name, "round", range(1, END), 20, newest_first=True)
    times = sorted(record.time for record in records if isinstance(record.time, float))
    return median_low([later - earlier for earlier, later in pairwise(times)] or [DEFAULT_EVERY])


def _time_of(store: Store, name: str, number: int, otherwise: float) -> float:
    times = [record.time for record in store.page(name, range(number, number + 1))]
    return times[0] if times and isinstance(times[0], float) and math.isfinite(times[0]) else otherwise


def _read_opening(store: Store, report: TargetReport) -> float | None:
    """Fills in how things stood as the period began. Returns when monitoring last ran before it."""
    for days in (1, 30, 1000, math.inf):  # widening, so that the cost does not grow with the trail
        if span := store.span(report.name, report.start - days * DAY, report.start):
            break
    else:
        return None
    numbers = range(1, span.stop)
    last_round, change, decision = (_last(store, report, kind, numbers) for kind in ("round", "verdict", "decision"))
    for record in sorted(filter(None, (last_round, change, decision)), key=lambda record: record.number):
        match _readable(report, record):
            case Round(verdict=verdict) | VerdictChange(verdict=verdict):
                report.opening = verdict
            case Decision() as entry:
                report.baseline = entry
    return last_round.time if last_round else _time_of(store, report.name, span[-1], report.start)


def _last(store: Store, report: TargetReport, kind: str, numbers: range) -> Record | None:
    while found := store.of_kind(report.name, kind, numbers, 1, newest_first=True):
        if isinstance(found[0].time, float) and found[0].time < report.start:
            return found[0]
        numbers = range(1, found[0].number)
    return None


def _readable(report: TargetReport, record: Record) -> AnyEntry | None:
    try:
        return record.entry()
    except StoreError:
        report.damage = f"{report.name}: record {record.number} cannot be read"
        return None
