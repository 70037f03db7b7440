"""Billed tokens against text size. A short text costs more for each byte, so a call is held against its own size's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from shadow.traffic.checks import Check, tolerance
from shadow.traffic.profile import Ranks
from shadow.traffic.signals import BANDS

# By signal: the tokens, and how far from the median for a text of its size a bill must lie to count.
BILLS = {"billed_output": ("output", 0.08), "billed_input": ("input", 0.12)}
FEWEST_IN_BAND = 4


@dataclass(eq=False, slots=True)
class Band:
    """What the reference was billed for texts of about one size."""

    calls: int
    low: float
    high: float
    under: float  # the shares of its calls past those two
    over: float


class Bills:
    def __init__(self, signal: str, reference: dict[int, int]) -> None:
        self._signal = signal
        margin = BILLS[signal][1]
        by_band: dict[int, dict[int, int]] = defaultdict(dict)
        for number, count in reference.items():
            by_band[number % BANDS][number // BANDS] = count
        ranked = {band: Ranks(bills) for band, bills in by_band.items()}
        self._bands = {band: _band(bills, margin) for band, bills in ranked.items() if bills.total >= FEWEST_IN_BAND}

    def checks(self, seen: dict[int, int]) -> Iterator[Check]:
        sizes: dict[Band, int] = defaultdict(int)
        under = over = 0
        for number, count in seen.items():
            if band := self._bands.get(number % BANDS):
                sizes[band] += count
                under += count * (number // BANDS < band.low)
                over += count * (number // BANDS > band.high)
        if not (calls := sum(sizes.values())):
            return
        behind = calls**2 / sum([size**2 / band.calls for band, size in sizes.items()])
        # A median suits the calls that it came from, so each band is allowed one more past its cut.
        spare = sum([size / band.calls for band, size in sizes.items()]) / calls
        tokens, margin = BILLS[self._signal]
        for way, words, hits, expected in (
            ("<", "fewer", under, sum([size * band.under for band, size in sizes.items()])),
            ("+", "more", over, sum([size * band.over for band, size in sizes.items()])),
        ):
            subject = f"billed over {margin:.0%} {words} {tokens} tokens than usual for that much text"
            usual = expected / calls
            slack = spare + tolerance(min(usual + spare, 1))
            yield Check(f"{self._signal}//{way}", subject, hits, calls, usual, behind, slack)


def _band(bills: Ranks, margin: float) -> Band:
    middle, calls = bills.at(0.5), bills.total
    low, high = middle * (1 - margin), middle * (1 + margin)
    return Band(calls, low, high, bills.past(low, above=False) / calls, bills.past(high, above=True) / calls)
