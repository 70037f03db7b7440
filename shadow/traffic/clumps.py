"""The calls of one conversation, or of one user, are alike, and so say less than as many strangers' would.

While a reference grows, each block is set against the latest calls. If blocks lie further from them than independent
calls would, the group has a *clump*: how many of its calls count as one.
"""

import math
from collections.abc import Iterator

from shadow.traffic.bills import BILLS
from shadow.traffic.profile import Profile, Ranks, Scatter
from shadow.traffic.signals import OPENING, REASONING, TOOL_CALLS

# These follow what was asked, and vary enough for a few blocks to show it.
TELLING = frozenset({"length", "format", OPENING, REASONING, TOOL_CALLS, *BILLS})
QUARTILES = (0.25, 0.5, 0.75)
LARGEST = 8  # the bar is multiplied by it, and must stay under the detector's ceiling


def scatter_of(block: Profile, latest: Profile) -> Scatter:
    """The block is among the latest calls."""
    seen = expected = 0.0
    for signal in sorted(block.totals.keys() & TELLING):
        calls, total = block.totals[signal], latest.totals[signal]
        for hits, of_all in _hits(signal, block, latest) if total > calls else ():
            share = of_all / total
            seen += (hits - calls * share) ** 2
            expected += calls * share * (1 - share) * (total - calls) / (total - 1)
    return Scatter(1, seen, expected) if expected else Scatter()


def clump_of(scatter: Scatter) -> float:
    """From the ratio less two standard errors. That is squared, since a block holds only a part of each clump."""
    if not scatter.blocks:
        return 1
    ratio = scatter.seen / scatter.expected / (1 + 2 * math.sqrt(2 / scatter.blocks))
    return min(max(ratio**2, 1), LARGEST)


def _hits(signal: str, block: Profile, latest: Profile) -> Iterator[tuple[int, int]]:
    if signal in latest.numbers:
        ours, theirs = Ranks(block.numbers[signal]), Ranks(latest.numbers[signal])
        for cut in map(theirs.at, QUARTILES):
            yield ours.past(cut, above=True), theirs.past(cut, above=True)
    else:
        for mark, count in latest.marks[signal].items():
            yield block.marks[signal].get(mark, 0), count
