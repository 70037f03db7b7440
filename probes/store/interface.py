"""The store: one scope's trails, documents, claims and budgets.

Every method blocks, may be called from any thread, and raises `StoreError` when the store cannot serve it. A write that
raised it was made wholly or not at all, and never twice. A backend supplies the abstract methods.
"""

import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from probes.errors import ClaimLostError, StoreError
from probes.store.entries import AnyEntry, Pruning
from probes.store.records import Head, Record, chain
from probes.version import VERSION

__all__ = ["Claim", "Head", "Snapshot", "Store"]

PAGE = 200  # records held, or changed, at a time
END = 2**53  # past any record's number
DAYS_OF_SPEND = 400


@dataclass(frozen=True, slots=True)
class Claim:
    """The sole right to write one target. Once it has lapsed, a later claim may fence it out."""

    target: str
    fence: str  # random, so that a store which lost its data cannot issue it again

    def lost(self) -> ClaimLostError:
        return ClaimLostError(f"the claim on target {self.target!r} was lost, so nothing was written")

    def head_damaged(self) -> StoreError:
        return StoreError(f"the head of target {self.target!r} is damaged; run `sidecanary trail verify`")


@dataclass(frozen=True, slots=True)
class Snapshot:
    """All but a target's records, as of one moment."""

    head: Head
    documents: dict[str, bytes]
    spend: dict[str, int]


class Store(ABC):
    @abstractmethod
    def targets(self) -> list[str]:
        """The targets that were ever written, sorted."""

    @abstractmethod
    def read(self, target: str, names: Collection[str]) -> dict[str, bytes]:
        """Those of the named documents that exist, as of one moment."""

    @abstractmethod
    def snapshot(self, target: str) -> Snapshot: ...

    @abstractmethod
    def claim(self, target: str, seconds: float) -> Claim | None:
        """None while another claim is live."""

    @abstractmethod
    def renew(self, claim: Claim, seconds: float) -> None:
        """Raises `ClaimLostError` once fenced out."""

    @abstractmethod
    def release(self, claim: Claim) -> None: ...

    def commit(self, claim: Claim, entries: Sequence[AnyEntry], documents: Mapping[str, bytes | None]) -> Head:
        """Append the entries and write the documents (None deletes), all or nothing. Raises `ClaimLostError`."""
        return self._append(claim, entries, documents, ())

    @abstractmethod
    def reserve(self, target: str, day: str, tokens: int, limit: int) -> bool:
        """Add to the day's spend, unless that would pass the limit. Days are named so that they sort by date."""

    @abstractmethod
    def adjust(self, target: str, day: str, tokens: int) -> None:
        """Correct the day's spend, up or down, but not below zero."""

    @abstractmethod
    def spent(self, target: str, day: str) -> int: ...

    @abstractmethod
    def head(self, target: str) -> Head: ...

    def entries(self, target: str, start: float | None = None, end: float | None = None) -> Iterator[AnyEntry]:
        """The trail from `start` up to but not including `end`, in the order written, in flat memory."""
        start, end = -math.inf if start is None else start, math.inf if end is None else end
        for record in self.records(target, self.span(target, start, end)):
            if record.body is not None and start <= record.time < end:
                yield record.entry()

    def latest(self, target: str, kind: str, count: int) -> list[AnyEntry]:
        """The last entries of one kind, oldest first, at a cost that does not grow with the trail."""
        records = self.of_kind(target, kind, range(1, END), count, newest_first=True) if count > 0 else []
        return [record.entry() for record in reversed(records)]

    def records(self, target: str, numbers: range) -> Iterator[Record]:
        """Those of the numbered records that exist, pruned ones included, in flat memory."""
        for first in range(numbers.start, numbers.stop, PAGE):
            yield from self.page(target, range(first, min(first + PAGE, numbers.stop)))

    def prune(self, claim: Claim, before: float) -> int:
        """Drop old rounds, and nothing else, so that the trail still verifies. Returns how many."""
        total = 0
        while True:
            oldest = self.of_kind(claim.target, "round", range(1, END), PAGE, newest_first=False)
            numbers = [record.number for record in oldest if record.time < before]
            if not numbers:
                return total
            entry = Pruning(time=time.time(), version=VERSION, before=before, through=numbers[-1], rounds=len(numbers))
            self._append(claim, [entry], {}, numbers)
            total += len(numbers)

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def span(self, target: str, start: float, end: float) -> range:
        """The numbers from the first record of the period to its last. Clocks differ, so others may lie between."""

    @abstractmethod
    def page(self, target: str, numbers: range) -> list[Record]: ...

    @abstractmethod
    def of_kind(self, target: str, kind: str, numbers: range, count: int, *, newest_first: bool) -> list[Record]:
        """Up to `count` unpruned records of one kind, from one end of `numbers`."""

    @abstractmethod
    def write(
        self,
        claim: Claim,
        after: Head,
        records: Sequence[Record],
        documents: Mapping[str, bytes | None],
        pruned: Sequence[int],
    ) -> bool:
        """One atomic step. False, with nothing written, if the head is no longer `after`. Raises `ClaimLostError`."""

    def _append(
        self, claim: Claim, entries: Sequence[AnyEntry], documents: Mapping[str, bytes | None], pruned: Sequence[int]
    ) -> Head:
        while True:  # goes round again only when another thread with the same claim wrote first
            head = self.head(claim.target)
            if not re.fullmatch("[0-9a-f]{64}", str(head.hash)):
                raise claim.head_damaged()
            records = list(chain(head, entries))
            if self.write(claim, head, records, documents, pruned):
                return records[-1].head if records else head
