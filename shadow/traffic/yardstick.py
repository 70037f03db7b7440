"""The checks that a reference sets for later calls."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

from shadow.traffic.bills import BILLS, Bills
from shadow.traffic.checks import LEAST, Check, Key, signal_of, tolerance
from shadow.traffic.clumps import clump_of
from shadow.traffic.profile import MANY, Profile, Ranks
from shadow.traffic.signals import FIELDS, OPENING, REASONING, SERVED_MODEL

PILE_UP = "reasoning_pile_up"
STRANGERS = f"{SERVED_MODEL}//+"
FEWEST = 50  # calls of the reference that must speak of a signal
# Tails are cut too, since a distribution can widen and leave its middle where it was.
QUANTILES = (0.0, 0.03, 0.1, 0.25, 0.5)
MARGIN = 0.05  # how far past a quantile a value must lie to count
# The signals that are cut at quantiles, and how their checks read.
CUT_WORDS = {
    "length": "with {} characters",
    "refusal_length": "that refuse in {} characters",
    REASONING: "with {} reasoning tokens",
}
MARK_WORDS = {SERVED_MODEL: "from {}", FIELDS: "with the field {}", OPENING: "that open with a certain word"}
# How an answer opens follows what was asked, and which model gave it does not.
LEAST_TOLERANCE = defaultdict(lambda: LEAST, {OPENING: 0.1, PILE_UP: 0.01, SERVED_MODEL: 0.0})


class Cut(NamedTuple):
    key: Key
    subject: str
    value: int
    above: bool
    usual: float
    tolerance: float


def signals_of(reference: Profile) -> list[str]:
    signals = [signal for signal, total in reference.totals.items() if total >= FEWEST]
    return sorted(signals + [PILE_UP] * (REASONING in signals))


class Yardstick:
    def __init__(self, reference: Profile) -> None:
        self._reference = reference
        self._totals = {signal: total for signal, total in reference.totals.items() if total >= FEWEST}
        numbers = {signal: counts for signal, counts in reference.numbers.items() if signal in self._totals}
        self._cuts = {signal: list(_cuts(signal, numbers[signal])) for signal in numbers.keys() & CUT_WORDS}
        self._bills = {signal: Bills(signal, numbers[signal]) for signal in numbers.keys() & BILLS}
        self._clump = clump_of(reference.scatter)

    def checks(self, calls: Profile, open_keys: Collection[Key] = ()) -> Iterator[Check]:
        """At least those on which the calls are past the tolerance, and those among `open_keys` that they speak of."""
        checks = self._of_signals(calls, open_keys)
        return checks if self._clump == 1 else (check._replace(clump=self._clump) for check in checks)

    def _of_signals(self, calls: Profile, open_keys: Collection[Key]) -> Iterator[Check]:
        for signal, total in calls.totals.items():
            if signal in self._bills:
                yield from self._bills[signal].checks(calls.numbers[signal])
            elif signal in self._cuts:
                yield from self._of_cuts(signal, calls.numbers[signal], total, open_keys)
                if signal == REASONING:
                    yield from self._of_piles(calls.numbers[signal], total, open_keys)
            elif signal in self._totals:
                yield from self._of_marks(signal, calls.marks[signal], total, open_keys)
                if signal == SERVED_MODEL:
                    yield from self._of_strangers(calls.marks[signal], total)

    def _of_cuts(self, signal: str, seen: dict[int, int], calls: int, open_keys: Collection[Key]) -> Iterator[Check]:
        ranks = Ranks(seen)
        for key, subject, value, above, usual, slack in self._cuts[signal]:
            hits = ranks.past(value, above)
            if hits > (usual + slack) * calls or key in open_keys:
                yield Check(key, subject, hits, calls, usual, self._totals[signal], slack)

    def _of_piles(self, seen: dict[int, int], calls: int, open_keys: Collection[Key]) -> Iterator[Check]:
        known, behind = self._reference.numbers[REASONING], self._totals[REASONING]
        piles = {value for value, count in seen.items() if count > 1 and value}
        for value in piles.union(map(int, _open(PILE_UP, open_keys))):
            subject = f"with exactly {value:,} reasoning tokens"
            yield _check(
                f"{PILE_UP}/{value}/+", subject, seen.get(value, 0), calls, known.get(value, 0) / behind, behind
            )

    def _of_marks(self, signal: str, seen: dict[str, int], calls: int, open_keys: Collection[Key]) -> Iterator[Check]:
        known, behind, least = self._reference.marks[signal], self._totals[signal], LEAST_TOLERANCE[signal]
        opened = _open(signal, open_keys)
        # A mark that the reference lacks may be among its others, and new models are checked together.
        new = () if MANY in known or signal == SERVED_MODEL else seen
        for mark in opened.union(known, new):
            hits, usual = seen.get(mark, 0), known.get(mark, 0) / behind
            rise = hits / calls - usual
            if (abs(rise) > least or mark in opened) and mark != MANY:
                subject = MARK_WORDS.get(signal, "{}").format(mark)
                if rise > least or mark in opened:
                    yield _check(f"{signal}/{mark}/+", subject, hits, calls, usual, behind)
                if rise < -least or mark in opened:
                    yield _check(f"{signal}/{mark}/-", subject, calls - hits, calls, 1 - usual, behind)

    def _of_strangers(self, seen: dict[str, int], calls: int) -> Iterator[Check]:
        """All new names together, or a name that differs each time would never add up."""
        known, behind = self._reference.marks[SERVED_MODEL], self._totals[SERVED_MODEL]
        if MANY not in known:
            strangers = sorted(seen.keys() - known.keys(), key=seen.__getitem__)
            subject = f"from {strangers[-1]}, a model that is new here" if strangers else ""
            # Names that the reference saw only once say how often one comes that it never saw (Good and Turing).
            usual = sum(count == 1 for count in known.values()) / behind
            yield _check(STRANGERS, subject, sum(seen[name] for name in strangers), calls, usual, behind)


def _check(key: Key, subject: str, hits: int, calls: int, usual: float, behind: int) -> Check:
    return Check(key, subject, hits, calls, usual, behind, tolerance(usual, LEAST_TOLERANCE[signal_of(key)]))


def _open(signal: str, open_keys: Collection[Key]) -> set[str]:
    start = f"{signal}/"
    return {key[len(start) : -2] for key in open_keys if key.startswith(start)}


def _cuts(signal: str, counts: dict[int, int]) -> Iterator[Cut]:
    ranks = Ranks(counts)
    for quantile, above in product(QUANTILES, (False, True)):
        middle = ranks.at(1 - quantile if above else quantile)
        gap = max(middle * MARGIN, 2)
        value = math.ceil(middle + gap) if above else math.floor(middle - gap)
        key = f"{signal}/{quantile}/{'+' if above else '<'}"
        subject = CUT_WORDS[signal].format(f"{'over' if above else 'under'} {value:,}")
        usual = ranks.past(value, above) / ranks.total
        yield Cut(key, subject, value, above, usual, tolerance(usual, LEAST_TOLERANCE[signal]))
