"""Paired differences, with intervals that hold however often they are looked at.

A model does not always agree with itself, so how often a pair disagrees is no proof of a difference. But were the
candidate the same model, either side would be as likely as the other to make each choice, and the two would agree at
least as often as answers to unrelated calls do. A disagreement *differs* when one of those fails.
"""

import math
from collections.abc import Callable, Iterator
from typing import Literal
from zlib import crc32

import msgspec

from shadow.mirror.side import Side
from shadow.traffic.signals import RATES, TOOL_CALLS

FEWEST = 10  # pairs, below which there is no interval
ALPHA, TIGHTEST_AT = 0.05, 100
CHOICES = 64  # digests are counted in this many bins, which bounds a tally and says nothing of any text
LARGEST_RATIO = math.log(20)  # of one pair
RATE_TOLERANCE = 0.02
# Batching alone changes the opening of up to four in ten answers at temperature 0.
OPENING_FLOOR = 0.5

# A pair counts if either side made a choice, which 0 is not.
DISAGREEMENTS: dict[str, Callable[[Side], int]] = {
    "outcome": lambda side: crc32(side.outcome.encode()),
    "tool_choice": lambda side: side.tools,
    "json_structure": lambda side: side.structure,
}
# The value, what is added to both sides so that tiny values make no large ratio, and the factor that is tolerated.
# A copy finds its prompt cached and takes a new connection, so times differ even for the same model.
RATIOS: dict[str, tuple[Callable[[Side], float | None], float, float]] = {
    "length": (lambda side: side.shape.text_chars, 1, 1.05),
    "input_tokens": (lambda side: side.shape.input_tokens, 1, 1.02),
    "output_tokens": (lambda side: side.shape.output_tokens, 1, 1.05),
    "latency": (lambda side: side.seconds, 0.2, 1.5),
    "first_token": (lambda side: side.shape.first_token_seconds, 0.2, 1.5),
}


class Difference(msgspec.Struct, frozen=True):
    measure: str
    # rate: the candidate's share of calls minus production's. disagreement: a share of pairs.
    # ratio: the geometric mean of the candidate's value over production's, minus 1.
    kind: Literal["rate", "disagreement", "ratio"]
    pairs: int
    estimate: float
    low: float
    high: float
    differs: bool


class Pairs(msgspec.Struct):
    """Sums, by "measure/what". They add up, so replicas can pool them."""

    sums: dict[str, float] = {}

    def add(self, other: "Pairs") -> None:
        for key, value in other.sums.items():
            self._add(key, value)

    def count(self, primary: Side, copy: Side, greedy: bool) -> None:
        for measure, (_, outcomes) in RATES.items():
            self._observe(measure, (copy.outcome in outcomes) - (primary.outcome in outcomes))
        self._observe(TOOL_CALLS, bool(copy.tools) - bool(primary.tools))
        for measure, choice in DISAGREEMENTS.items():
            ours, theirs = choice(primary), choice(copy)
            self._add(f"{measure}/made {ours % CHOICES}", 1)
            if ours or theirs:
                self._observe(measure, ours != theirs)
                if ours != theirs:
                    self._add(f"{measure}/left {ours % CHOICES}", 1)
                    self._add(f"{measure}/took {theirs % CHOICES}", 1)
        if greedy and (primary.opening or copy.opening):
            self._observe("opening", primary.opening != copy.opening)
        for measure, (value, pad, _) in RATIOS.items():
            before, after = value(primary), value(copy)
            if before is not None and after is not None and (before or after):
                self._observe(
                    measure, max(-LARGEST_RATIO, min(math.log((after + pad) / (before + pad)), LARGEST_RATIO))
                )

    def differences(self) -> Iterator[Difference]:
        for measure in (*RATES, TOOL_CALLS, *DISAGREEMENTS, "opening", *RATIOS):
            pairs, total, squares = (self.sums.get(f"{measure}/{what}", 0) for what in ("pairs", "sum", "squares"))
            if pairs < FEWEST:
                continue
            kind: Literal["rate", "disagreement", "ratio"]
            if measure in RATIOS:
                kind, bounds = "ratio", _interval(pairs, total, squares, unseen=0.05)
                differs = _beyond(bounds, math.log(RATIOS[measure][2]))
                bounds = [math.expm1(bound) for bound in bounds]
            elif measure in (*RATES, TOOL_CALLS):
                kind, bounds = "rate", [max(-1, min(bound, 1)) for bound in _interval(pairs, total, squares)]
                differs = _beyond(bounds, RATE_TOLERANCE)
            else:
                kind, bounds = "disagreement", [max(0, min(bound, 1)) for bound in _interval(pairs, total, squares)]
                differs = bounds[1] > OPENING_FLOOR if measure == "opening" else self._unlike(measure, pairs, total)
            estimate, low, high = (round(bound, 4) + 0.0 for bound in bounds)
            yield Difference(measure, kind, int(pairs), estimate, low, high, differs)

    def _unlike(self, measure: str, pairs: float, disagreements: float) -> bool:
        def counts(what: str) -> list[float]:
            return [self.sums.get(f"{measure}/{what} {choice}", 0) for choice in range(CHOICES)]

        made = counts("made")
        # Where choices are spread thinly, bins that hold several would understate how often they differ by chance.
        by_chance = 1 - sum((count / sum(made)) ** 2 for count in made) + 2 / CHOICES
        moves = zip(counts("took"), counts("left"), strict=True)
        leaning = any(_beyond(_interval(pairs, took - left, took + left), RATE_TOLERANCE) for took, left in moves)
        return leaning or _interval(sum(made), disagreements, disagreements)[1] > by_chance

    def _observe(self, measure: str, value: float) -> None:
        for what, amount in (("pairs", 1), ("sum", value), ("squares", value * value)):
            self._add(f"{measure}/{what}", amount)

    def _add(self, key: str, value: float) -> None:
        self.sums[key] = self.sums.get(key, 0) + value


def _interval(pairs: float, total: float, squares: float, unseen: float = 1.5) -> list[float]:
    """The mean, and an asymptotic confidence sequence for it (Waudby-Smith and others, 2024: a normal mixture).

    `unseen` is added to the sum of squares, so that pairs which all agreed do not give an interval of no width.
    """
    mean = total / pairs
    variance = (max(squares - total * mean, 0) + unseen) / (pairs - 1)
    spread = pairs * (-2 * math.log(ALPHA) + math.log(1 - 2 * math.log(ALPHA))) / TIGHTEST_AT
    half = math.sqrt(variance * 2 * (spread + 1) / (pairs * spread) * math.log(math.sqrt(spread + 1) / ALPHA))
    return [mean, mean - half, mean + half]


def _beyond(bounds: list[float], tolerance: float) -> bool:
    return bounds[1] > tolerance or bounds[2] < -tolerance
