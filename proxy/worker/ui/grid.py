"""Probes by round, each answer set against the baseline that stood when it was given."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from probes.results import Grade, Result
from probes.runner.ledger import Ledger
from probes.store.entries import Decision, Round
from probes.store.interface import END, Store
from probes.verdict.answers import answered, commonest, content
from probes.verdict.baseline import Baseline
from proxy.worker.ui.sides import UNSENT
from shadow.outcomes import Outcome

MOST_ROUNDS, LEAST_ROUNDS = 24, 6
MOST_RESULTS = 40_000  # a large suite gets fewer rounds, so that the page stays quick
VARIED = 0.6  # with a larger share of distinct answers, new wording is no news

# Each mark's sign and meaning.
MARKS = {
    "usual": ("", "like the baseline"),
    "new": ("≠", "a new answer"),
    "failed": ("×", "newly wrong or failed"),
    "absent": ("–", "no answer"),
    "unjudged": ("○", "no baseline"),
}
WEIGHTS = {"failed": 4, "new": 2, "absent": 1}


class Usual:
    """What one probe's baseline gave."""

    def __init__(self, baseline: Baseline) -> None:
        self.results = baseline.results
        self.texts = Counter(map(content, self.results))
        self._ending = commonest((result.outcome, result.grade) for result in self.results)

    def mark(self, result: Result) -> str:
        failed = result.outcome is not Outcome.OK or result.grade in (Grade.WRONG, Grade.FORMAT_CHANGED)
        if failed and result.grade is not Grade.CORRECT and (result.outcome, result.grade) != self._ending:
            return "failed"
        varied = len(self.texts) > VARIED * len(self.results)
        return "usual" if varied or content(result) in self.texts else "new"

    def nearest(self, result: Result) -> Result:
        """The same answer if the baseline has it, and otherwise its commonest."""
        text = (
            content(result) if answered(result) and content(result) in self.texts else commonest(self.texts.elements())
        )
        return next(old for old in self.results if content(old) == text)


class History:
    """Walks a trail's rounds backwards, undoing each decision in `ledger` as it passes."""

    def __init__(self, store: Store, name: str, ledger: Ledger) -> None:
        self._store, self._name, self._ledger = store, name, ledger
        self._undone = END  # decisions from this record on
        self._usuals: dict[str, Usual] = {}

    def rounds(self, until: int) -> Iterator[tuple[int, Round]]:
        """From record `until` back, with their numbers, one in memory at a time."""
        while found := self._store.of_kind(self._name, "round", range(1, until + 1), 1, newest_first=True):
            number, entry = found[0].number, found[0].entry()
            assert isinstance(entry, Round)
            self._undo_after(number)
            yield number, entry
            until = number - 1

    def usual(self, key: str) -> Usual | None:
        """As of the round that was last yielded."""
        if key not in self._usuals and (kept := self._ledger.frozen(key)):
            self._usuals[key] = Usual(kept.baseline)
        return self._usuals.get(key)

    def mark(self, result: Result) -> str:
        if not answered(result):
            return "absent"
        return usual.mark(result) if (usual := self.usual(result.key)) else "unjudged"

    def _undo_after(self, number: int) -> None:
        digests, before = self._ledger.index.digests, self._undone
        while found := self._store.of_kind(self._name, "decision", range(number, self._undone), 1, newest_first=True):
            self._undone, decision = found[0].number, found[0].entry()
            assert isinstance(decision, Decision)
            for key in decision.baselines:
                self._usuals.pop(key, None)
                digests.pop(key, None)
                if old := decision.replaced.get(key):
                    digests[key] = old
        if self._undone != before:
            self._ledger.fetch({})


class Column(NamedTuple):
    number: int
    time: float
    verdict: str


class Row(NamedTuple):
    probe: str
    marks: dict[int, str]  # by round number; a rotating probe has few


@dataclass
class Grid:
    columns: list[Column] = field(default_factory=list)  # oldest first
    rows: list[Row] = field(default_factory=list)  # those that moved most come first
    outcomes: Counter[str] = field(default_factory=Counter)


def read_grid(history: History, until: int) -> Grid:
    grid, rows = Grid(), defaultdict[str, dict[int, str]](dict)
    for number, entry in history.rounds(until):
        grid.columns.insert(0, Column(number, entry.time, entry.verdict.verdict))
        grid.outcomes.update(result.outcome or UNSENT for result in entry.results)
        for result in entry.results:
            rows[result.probe][number] = history.mark(result)
        count = len(grid.columns)
        if count == MOST_ROUNDS or (count >= LEAST_ROUNDS and grid.outcomes.total() >= MOST_RESULTS):
            break
    grid.rows = [Row(*row) for row in rows.items()]
    grid.rows.sort(key=lambda row: -sum(WEIGHTS.get(mark, 0) for mark in row.marks.values()))
    return grid
