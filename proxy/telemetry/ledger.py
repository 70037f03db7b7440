"""Which models get series of their own.

Callers write the model's name, so there is no end of names, and an upstream may answer 200 to them all. What sets a
real one apart is that it comes back. So a name earns credit with each call and buys a place, and places cost more as
they run out: a flood of junk takes only the cheap ones. A place is never taken back, because moving counts that have
been scraped would show up as calls that never happened.

A scrape cannot wait for a name to come back, so some places are kept as gifts for those that stand out from the junk.
"""

import re
from collections import Counter, deque
from dataclasses import dataclass, field

from proxy.telemetry.record import Record
from proxy.telemetry.tally import OTHER, Tally
from shadow.outcomes import Outcome

UNKNOWN = "unknown"

# (share of the places that is taken, price of the next place while below it)
PRICES = ((0.05, 1), (0.25, 2), (0.35, 4), (0.5, 8), (0.7, 40), (0.85, 200), (1.0, 2000))
REJECTED_CREDIT, CREDIT, FAMILIAR_CREDIT = 1, 2, 4  # an unknown model is a bad request at every provider
FAMILIAR = re.compile(
    r"(?<![a-z])(gpt|o\d|claude|gemini|gemma|llama|m[a-z]+tral|deepseek|qwen|grok|nova|command)", re.I
)

GIFTS = 0.25  # of the places
FEW = 8  # more names than this are a crowd, and none of them stands out
# A serial number, a hash or a date.
NUMBERED = re.compile(r"(?:(?<![a-z])(?:[a-z]*+\d[a-z\d]*+|[a-f]{4,}+(?![a-z\d]))[-_.:]?)+", re.I)

MAX_CANDIDATES = 2000
MAX_HELD = 500  # up to twice as many; still fewer than the candidates, so a held call's name is always among them


@dataclass(slots=True, eq=False)
class Candidate:
    key: tuple[str, str]
    pattern: str  # which the names that one bug or script makes have in common
    credit: int = 0
    accepted: int = 0  # calls
    held: list[Record] = field(default_factory=list)  # since the last scrape, so they can still go under its name


class Ledger:
    """The tallies of one source. Each has its own, so that probes take no place from production."""

    def __init__(self, source: str, places: int) -> None:
        self.places = places
        self.tallies: dict[tuple[str, str], Tally] = {}
        self._source = source
        self._bought = self._given = 0
        self._candidates: dict[tuple[str, str], Candidate] = {}  # least recently called first
        self._holding: deque[Candidate] = deque()  # an entry for each held call

    def open_route(self, route: str) -> None:
        for model in (OTHER, UNKNOWN):
            self._tally(route, model)

    def add(self, record: Record) -> None:
        key = (record.route, record.shape.model or UNKNOWN)
        if (tally := self.tallies.get(key)) is not None:
            tally.add(record)
        elif key[1] in (OTHER, UNKNOWN):
            self._tally(*key).add(record)
        else:
            self._consider(key, record)

    def settle(self, keep: int = 0) -> None:
        """Counts the calls of names that have no place under OTHER, but for the last `keep`. Their credit stays."""
        self._give_places()
        while len(self._holding) > keep:
            held = self._holding.popleft().held
            if held:
                self._tally(held[0].route, OTHER).add(held.pop(0))

    def _consider(self, key: tuple[str, str], record: Record) -> None:
        candidate = self._candidates.pop(key, None) or Candidate(key, NUMBERED.sub("#", key[1]))
        candidate.held.append(record)
        if record.outcome is Outcome.BAD_REQUEST:
            candidate.credit += REJECTED_CREDIT
        else:
            candidate.credit += FAMILIAR_CREDIT if FAMILIAR.search(key[1]) else CREDIT
            candidate.accepted += 1
        self._candidates[key] = candidate
        affordable = any(self._bought < share * self.places and candidate.credit >= price for share, price in PRICES)
        if affordable and self._has_room():
            self._bought += 1
            self._place(candidate)
            return
        if len(self._candidates) > MAX_CANDIDATES:
            del self._candidates[next(iter(self._candidates))]
        self._holding.append(candidate)
        if len(self._holding) > 2 * MAX_HELD:
            self.settle(keep=MAX_HELD)

    def _give_places(self) -> None:
        """To the few waiting names that came back, and the few that are unlike the others."""
        waiting = [it for it in dict.fromkeys(self._holding) if it.held and it.accepted]
        alike = Counter(it.pattern for it in self._candidates.values())
        for few in ([it for it in waiting if it.accepted > 1], [it for it in waiting if alike[it.pattern] <= FEW]):
            for candidate in few if len(few) <= FEW else ():
                if candidate.held and self._has_room() and self._given < GIFTS * self.places:
                    self._given += 1
                    self._place(candidate)

    def _has_room(self) -> bool:
        return self._bought + self._given < self.places

    def _place(self, candidate: Candidate) -> None:
        del self._candidates[candidate.key]
        tally = self._tally(*candidate.key)
        for held in candidate.held:
            tally.add(held)
        candidate.held.clear()

    def _tally(self, route: str, model: str) -> Tally:
        if (route, model) not in self.tallies:
            self.tallies[route, model] = Tally(route, model, self._source)
        return self.tallies[route, model]
