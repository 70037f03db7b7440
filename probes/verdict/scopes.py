"""A channel is watched over the whole target and over each category, so that a noisy one cannot drown the others."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from probes.results import Result
from probes.verdict.verdict import ALL
from shadow.change.watch import Levels

MOST_WITNESSES, EXAMPLES = 100, 3
SHELF_LIFE = 24  # rounds for which an alarm outlives its witnesses, in case another replica still asks them


class OfProbe(Protocol):
    @property
    def result(self) -> Result: ...


T = TypeVar("T", bound=OfProbe)


def by_scope(items: Sequence[T]) -> Iterator[tuple[str, Sequence[T]]]:
    """All of them, then each category's if there are several."""
    categories = defaultdict(list)
    for item in items:
        categories[item.result.category].append(item)
    if items:
        yield ALL, items
    if len(categories) > 1:
        yield from ((name, own) for name, own in categories.items() if name != ALL)


class Bars(NamedTuple):
    """The categories together may raise as many false alarms as the whole target does."""

    whole: Levels
    categories: int

    def weighted(self, weight: float) -> "Bars":
        return Bars(Levels(*(each - math.log(weight) for each in self.whole)), self.categories)

    def of(self, scope: str) -> Levels:
        return self.whole if scope == ALL else Levels(*(each + math.log(self.categories) for each in self.whole))
