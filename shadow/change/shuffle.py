"""An exact test of whether recent sequences come from the same distributions as frozen references.

Pool each reference with its recent sequences. If nothing has changed, those are a random draw from the pool, whatever
the distribution is. Reveal them one at a time, newest first and item by item, and bet on each item: that one which has
come up more than was due will come up again, and that it will be one of the pool's rare items, or one of its common
ones. The fair odds are just the counts left in the pool, so the wealth is a martingale with no estimate in it. By
Ville's inequality the chance that it ever reaches A is at most 1/A, however small the references are.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from operator import add, mul

Path = Sequence[Hashable]  # no path may be the beginning of another

# A changed model moves an item's logit, which multiplies its chance by a factor. The factors are taken as
# gamma-distributed, and the smaller the shape, the wider they spread. Most hunches give an item one factor wherever it
# occurs, so that every pool teaches the others. The last gives it one at each fork, for a change in a single pool.
SHARED_SHAPE, OWN_SHAPE = 3.0, 0.5
# The power of an item's count by which each hunch favours it: a slight change, a coarser or another model, and a lower
# temperature.
SHARED_TILTS, OWN_TILT = (-0.05, -0.4, 0.3), -0.3
HUNCHES = len(SHARED_TILTS) + 1


def log_mean(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(each - top) for each in logs) / len(logs))


@dataclass(slots=True)
class _Heat:
    """How often an item has come up, and how often it was due to, each on top of the prior."""

    seen: float = SHARED_SHAPE
    due: float = SHARED_SHAPE


class _Fork:
    """The items that follow one prefix in a pool."""

    def __init__(self, paths: Sequence[Path], depth: int, heats: defaultdict[Hashable, _Heat]) -> None:
        self.under: defaultdict[Hashable, list[Path]] = defaultdict(list)
        for path in paths:
            self.under[path[depth]].append(path)
        self.next: dict[Hashable, _Fork] = {}
        self._total, self._drawn = len(paths), 0
        self._places = {item: place for place, item in enumerate(self.under)}
        self._counts = [len(each) for each in self.under.values()]
        self._left = list(self._counts)
        self._heats = [heats[item] for item in self.under]
        self._leans = [[count**tilt for count in self._counts] for tilt in (*SHARED_TILTS, OWN_TILT)]

    def draw(self, item: Hashable) -> list[float]:
        """Each hunch's gain when the item comes up."""
        place, remaining, share = self._places[item], self._total - self._drawn, self._drawn / self._total
        shared, own = [], []
        for count, left, heat in zip(self._counts, self._left, self._heats, strict=True):
            shared.append(left * heat.seen / heat.due)
            own.append(left * (OWN_SHAPE + count - left) / (OWN_SHAPE + share * count))
            heat.due += left / remaining
        odds = remaining / self._left[place]
        self._heats[place].seen += 1
        self._left[place] -= 1
        self._drawn += 1
        return [
            math.log(odds * stakes[place] * leans[place] / sum(map(mul, stakes, leans)))
            for stakes, leans in zip([*[shared] * len(SHARED_TILTS), own], self._leans, strict=True)
        ]


def wealth(
    references: Mapping[str, Sequence[Path]], rounds: Sequence[Mapping[str, Path]]
) -> dict[str, list[list[float]]]:
    """For each reference, the logarithm of each hunch's winnings on it, after each of the rounds (newest first)."""
    heats: defaultdict[Hashable, _Heat] = defaultdict(_Heat)
    roots = {
        key: _Fork([*paths, *(each[key] for each in rounds if key in each)], 0, heats)
        for key, paths in references.items()
    }
    history = {key: [[0.0] * HUNCHES] for key in references}
    for each in rounds:
        for key, fork in roots.items():
            won, path = history[key][-1], each.get(key, ())
            for depth, item in enumerate(path, 1):
                if len(fork.under) > 1:
                    won = list(map(add, won, fork.draw(item)))
                if len(fork.under[item]) == 1 or depth == len(path):
                    break
                if item not in fork.next:
                    fork.next[item] = _Fork(fork.under[item], depth, heats)
                fork = fork.next[item]
            history[key].append(won)
    return {key: own[1:] for key, own in history.items()}
