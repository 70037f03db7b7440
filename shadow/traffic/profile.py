"""Counts of traits. They add up, so replicas can pool them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from itertools import accumulate, chain

import msgspec

from shadow.traffic.signals import Traits

MOST_MARKS = 96  # of one signal; any more count as MANY
MANY = "(others)"


class Scatter(msgspec.Struct, frozen=True, array_like=True):
    """How far some blocks of calls lay from the rest, as sums of squares."""

    blocks: int = 0
    seen: float = 0
    expected: float = 0  # of independent calls

    def __add__(self, other: "Scatter") -> "Scatter":
        return Scatter(self.blocks + other.blocks, self.seen + other.seen, self.expected + other.expected)


class Profile(msgspec.Struct, omit_defaults=True):
    calls: int = 0
    until: float = 0  # when the last of them came
    totals: dict[str, int] = {}  # by signal: the calls that said something of it
    numbers: dict[str, dict[int, int]] = {}
    marks: dict[str, dict[str, int]] = {}
    scatter: Scatter = Scatter()  # only of calls that are learned

    @classmethod
    def of(cls, calls: Sequence[Traits], until: float) -> "Profile":
        profile = cls(len(calls), until)
        totals, numbers, marks = profile.totals, profile.numbers, profile.marks
        for (signal, value), count in Counter(chain.from_iterable(calls)).items():
            totals[signal] = totals.get(signal, 0) + count
            if isinstance(value, int):
                numbers.setdefault(signal, {})[value] = count
            else:
                _add_marks(marks.setdefault(signal, {}), dict.fromkeys(value, count))
        return profile

    def add(self, other: "Profile") -> None:
        self.until = max(self.until, other.until)
        self.calls += other.calls
        self.scatter += other.scatter
        for signal, total in other.totals.items():
            self.totals[signal] = self.totals.get(signal, 0) + total
        for signal, theirs in other.numbers.items():
            numbers = self.numbers.setdefault(signal, {})
            for number, count in theirs.items():
                numbers[number] = numbers.get(number, 0) + count
        for signal, marks in other.marks.items():
            _add_marks(self.marks.setdefault(signal, {}), marks)

    def digest(self) -> str:
        return sha256(msgspec.json.encode(self)).hexdigest()[:24]

    def __add__(self, other: "Profile") -> "Profile":
        both = Profile()
        both.add(self)
        both.add(other)
        return both


class Ranks:
    """Counts of values, in order."""

    def __init__(self, counts: dict[int, int]) -> None:
        self._values = sorted(counts)
        self._before = [0, *accumulate(map(counts.__getitem__, self._values))]
        self.total = self._before[-1]

    def past(self, value: float, above: bool) -> int:
        if above:
            return self.total - self._before[bisect_right(self._values, value)]
        return self._before[bisect_left(self._values, value)]

    def at(self, quantile: float) -> int:
        return self._values[max(bisect_left(self._before, quantile * self.total) - 1, 0)]


def _add_marks(counts: dict[str, int], more: dict[str, int]) -> None:
    for mark, count in more.items():
        if mark in counts:
            counts[mark] += count
        elif len(counts) < MOST_MARKS:
            counts[mark] = count
        else:
            counts[MANY] = counts.get(MANY, 0) + count
