"""A check: one share of calls, beside the reference's."""

import math
from typing import NamedTuple

from shadow.change.detector import upper_mean

Key = str  # "signal/what/way"; the way is + for more of, - for fewer of, or < for more that are lower
LEAST = 0.015  # the tolerance for a rare event, in most signals


def signal_of(key: Key) -> str:
    return key.partition("/")[0]


class Check(NamedTuple):
    key: Key
    subject: str  # completes "Answers ..."
    hits: int
    calls: int
    usual: float
    behind: float  # the calls of the reference that `usual` rests on
    tolerance: float  # a rise in the share that is no change
    clump: float = 1  # calls that count as one

    @property
    def limit(self) -> float:
        """The most that counts as usual, given the reference's own error."""
        return upper_mean(self.usual, _variance(self.usual), self.behind / self.clump) + self.tolerance

    @property
    def stands_out(self) -> bool:
        """Past the limit by half a standard deviation. Less is next to no evidence, and comes often."""
        expected = self.limit * self.calls
        return self.hits > expected + math.sqrt(max(expected * (1 - expected / self.calls), 0)) / 2

    @property
    def scores(self) -> list[float]:
        return [1.0] * self.hits + [0.0] * (self.calls - self.hits)

    @property
    def past_tolerance(self) -> bool:
        """By two standard errors."""
        share = self.hits / self.calls
        error = math.sqrt(_variance(self.usual) / self.behind + _variance(share) / self.calls)
        return share - self.usual - self.tolerance > 2 * error * math.sqrt(self.clump)

    @property
    def chance(self) -> float:
        """That the reference would have so few of the hits, were the calls dealt at random (Fisher's exact test)."""
        behind, theirs = round(self.behind), round(self.usual * self.behind)
        hits, calls = theirs + self.hits, behind + self.calls
        deals = range(max(0, hits - self.calls), theirs + 1)
        every = _log_choose(calls, hits)
        alone = sum(math.exp(_log_choose(behind, n) + _log_choose(self.calls, hits - n) - every) for n in deals)
        return math.pow(alone, 1 / self.clump)


def tolerance(usual: float, least: float = LEAST) -> float:
    """It grows with the share's standard deviation, by 3.5 points for an even split."""
    return least + 0.07 * math.sqrt(_variance(usual))


def _variance(share: float) -> float:
    return max(share * (1 - share), 0)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
