"""What a page shows. Times are seconds since the epoch, and shares run from 0 to 1."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from probes.store.entries import Decision, VerdictChange
from probes.store.records import Head
from probes.verdict.verdict import Example, Finding, Verdict
from probes.version import VERSION

# Of the states that fall in one column, the latest in this list is shown.
STATES = ("stable", "learning", "pruned", "gap", "inconclusive", "warn", "page")
ALARMS = ("warn", "page")

Series = list[float | None]  # a value for each column; None where nothing was measured


class Headline(NamedTuple):
    state: str
    title: str
    detail: str


@dataclass
class Timeline:
    start: float
    end: float
    states: list[str]
    stability: Series
    accuracy: Series
    answered: Series


@dataclass
class Category:
    name: str
    level: int  # the worst in the period
    distance: Series
    accuracy: Series


@dataclass
class Alert:
    raised: float | None  # None if it stood before the period
    level: str
    onset: float | None
    cleared: float | None = None
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)  # by channel and category, at their worst

    @property
    def examples(self) -> list[Example]:
        """One for each probe, since a changed answer moves several channels."""
        return list({it.probe: it for finding in self.findings.values() for it in finding.examples}.values())


class Silence(NamedTuple):
    start: float
    end: float
    reason: str


@dataclass
class Seen:
    first: float
    last: float
    rounds: int = 0


@dataclass
class Totals:
    rounds: int = 0
    judged: int = 0
    learning: int = 0
    pruned: int = 0
    calls: int = 0
    tokens: int = 0
    answered: int = 0
    unwatched: float = 0  # seconds
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by tier and outcome
    grades: Counter[str] = field(default_factory=Counter)

    @property
    def results(self) -> int:
        return self.outcomes.total()


@dataclass
class TargetReport:
    name: str
    start: float
    end: float
    head: Head
    opening: Verdict | None  # as the period began
    baseline: Decision | None  # the last one before the period
    closing: Verdict | None = None
    worst: str | None = None  # warn or page, if there was one
    ends_blind: bool = False
    timeline: Timeline | None = None
    totals: Totals = field(default_factory=Totals)
    categories: list[Category] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    changes: list[VerdictChange] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    gaps: list[Silence] = field(default_factory=list)
    seen: dict[tuple[str, str], Seen] = field(default_factory=dict)  # by what it is, such as "Served model", and value
    notices: dict[str, tuple[int, str]] = field(default_factory=dict)  # by kind: rounds, and the latest summary
    omitted: Counter[str] = field(default_factory=Counter)  # rows left out of the lists above, by list
    first: int | None = None  # the number of the period's first record
    last: Head | None = None  # its last record, at which an export of the period ends
    damage: str | None = None

    @property
    def watched(self) -> float:
        """The share of the period that lies in no gap."""
        if not self.totals.rounds + self.totals.pruned:
            return 0
        return max(0, 1 - self.totals.unwatched / (self.end - self.start)) if self.end > self.start else 1


@dataclass
class Report:
    scope: str
    made: float
    targets: list[TargetReport]
    version: str = VERSION
    traffic: list[dict[str, Any]] = field(default_factory=list)  # as `status --json` has these two
    mirrors: list[dict[str, Any]] = field(default_factory=list)
    traffic_decisions: list[Decision] = field(default_factory=list)
