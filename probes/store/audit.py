"""Checking a trail against its chain, in one pass and flat memory."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from probes.errors import StoreError
from probes.store.entries import Pruning
from probes.store.interface import END, PAGE, Store
from probes.store.period import Period
from probes.store.records import Head, Record
from probes.words import counted

Progress = Callable[[int, int], None]  # records done, and in all

UNACCOUNTED = "is missing: its content is gone, and no pruning accounts for it"


class BrokenTrailError(Exception):
    def __init__(self, target: str, number: int, problem: str) -> None:
        super().__init__(f"{target}: record {number} {problem}")
        self.number = number


@dataclass(frozen=True, slots=True)
class Verified:
    head: Head
    pruned: int
    first: int = 1  # the number of the first record

    def __str__(self) -> str:
        if not (count := self.head.number - self.first + 1):
            return "no records"
        pruned = f" ({self.pruned:,} pruned)" if self.pruned else ""
        return f"{counted(count, 'record')} verified{pruned}, head {self.head}"


def verify(store: Store, target: str, progress: Progress | None = None) -> Verified:
    """Raises `BrokenTrailError` at the first record that is altered or missing."""
    head, pruned = Head.origin(target), 0
    for _, record in walk(store, target, Period(), progress):
        head, pruned = record.head, pruned + (record.body is None)
    return Verified(head, pruned)


def holds(store: Store, target: str, number: int | None, hash: str) -> bool:
    """Whether a head that was noted elsewhere is in the trail, as its head or as an earlier record."""
    numbers = range(1, store.head(target).number + 1) if number is None else range(number, number + 1)
    return any(record.hash == hash for record in store.records(target, numbers))


def walk(store: Store, target: str, period: Period, progress: Progress | None = None) -> Iterator[tuple[Head, Record]]:
    """From the period's first record to its last, each checked, with the head that it follows.

    Clocks differ, so some of those between may be of another time. Raises `BrokenTrailError`.
    """
    span = store.span(target, *period)
    head = store.head(target)  # read second, so that a commit meanwhile cannot put a record past it
    if period == Period():
        numbers = range(1, head.number + 1)
    else:
        # One more at each end, where a record may have been removed or had its time moved out of the period.
        numbers = range(max(span.start - 1, 1), min(span.stop, head.number) + 1) if span else span
    if span and span.start < 1:
        raise BrokenTrailError(target, span.start, "is not part of the chain")
    previous = _head_before(store, target, numbers)
    prunings = _Prunings(store, target, previous.number)
    for record in store.records(target, numbers):
        if record.number != previous.number + 1:
            break
        if problem := alteration(record, previous):
            raise BrokenTrailError(target, record.number, problem)
        if record.body is None and not prunings.cover(record):
            raise BrokenTrailError(target, record.number, UNACCOUNTED)
        if record.number in span or period.holds(record.time):
            yield previous, record
        previous = record.head
        if progress:
            progress(record.number - numbers.start + 1, len(numbers))
    if numbers and previous.number + 1 != numbers.stop:
        raise BrokenTrailError(target, previous.number + 1, f"is missing; the head is record {head.number}")
    if span and span[-1] > head.number:
        raise BrokenTrailError(target, head.number + 1, f"lies past the head, which says record {head.number}")
    if previous.number == head.number and previous != head:
        raise BrokenTrailError(target, head.number, "is not the one that the head names")


def _head_before(store: Store, target: str, numbers: range) -> Head:
    if not numbers or numbers.start == 1:
        return Head.origin(target)
    for record in store.page(target, range(numbers.start - 1, numbers.start)):
        return record.head
    raise BrokenTrailError(target, numbers.start - 1, "is missing")


def alteration(record: Record, previous: Head) -> str | None:
    if not record.follows(previous):
        return "was altered or moved" + (f", or record {previous.number} was replaced" if previous.number else "")
    if record.body is not None and not record.matches_digest():
        return "was altered: its content does not match its digest"
    return None


class _Prunings:
    """What the trail's prunings account for. They are read on demand, since more may come while we walk."""

    def __init__(self, store: Store, target: str, after: int) -> None:
        self._store, self._target, self._after = store, target, after
        self._widest: list[Pruning] = []  # none covers all that another does, so there is usually one

    def cover(self, record: Record) -> bool:
        while not any(map(record.is_dropped_by, self._widest)):
            if not self._read_on():
                return False
        return True

    def _read_on(self) -> bool:
        records = self._store.of_kind(self._target, "pruning", range(self._after + 1, END), PAGE, newest_first=False)
        for record in records:
            self._after = record.number
            with suppress(StoreError):  # a damaged pruning accounts for nothing
                if isinstance(new := record.entry(), Pruning):
                    self._widest = [it for it in self._widest if it.through > new.through or it.before > new.before]
                    self._widest.append(new)
        return bool(records)
