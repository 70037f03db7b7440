"""Keeps one subject's ledger in line with its config: its probes, graders and pinned file."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from probes.errors import InputError
from probes.runner import baseline_file
from probes.runner.adaptation import Adaptation
from probes.runner.lease import Lease, leased
from probes.runner.ledger import OURSELVES, Kept, Ledger
from probes.runner.plan import Plan, load_suites
from probes.runner.status import Standing, read_standing
from probes.runner.subject import Subject, digest
from probes.runner.summary import sum_up
from probes.store.entries import Round
from probes.store.interface import Store
from probes.verdict.engine import Engine, State

REJUDGED_ROUNDS = 50
# How long a command waits for a round that another process is running.
PATIENCE = 900


class Monitor:
    lease: Lease  # while held

    def __init__(self, subject: Subject, store: Store, earlier: "Monitor | None" = None) -> None:
        """`earlier` is the one that this replaces, after a change of config."""
        self.subject, self.store = subject, store
        # Remembered so that an emptied store is told from a new one.
        self._had_baselines: bool = earlier is not None and earlier.subject.id == subject.id and earlier._had_baselines
        self.stop = threading.Event()
        self._suites = load_suites(subject)
        self._plans: dict[Adaptation | None, Plan] = {}
        self._baselines: Mapping[str, Kept] = {}
        self._engine: tuple[list[str], Engine] | None = None
        self._pinned = self.read_baselines(subject.target.baseline) if subject.target.baseline else None
        self._pin_digest = digest(self._pinned)

    def plan(self, adaptation: Adaptation | None) -> Plan:
        if adaptation not in self._plans:
            self._plans[adaptation] = Plan(self.subject, self._suites, adaptation)
        return self._plans[adaptation]

    def read_baselines(self, path: Path) -> tuple[Adaptation | None, dict[str, Kept]]:
        adaptation, baselines = baseline_file.read(path, self.subject.target)
        if not baselines.keys() & self.plan(adaptation).fixed.keys():
            raise InputError(
                f"{path}: fits no probe of {self.subject.name}; it is for another upstream or other prompts"
            )
        return adaptation, baselines

    def standing(self, now: float) -> Standing:
        standing = read_standing(self.store, self.subject, now)
        self._had_baselines |= standing.status.baselines.frozen > 0
        return standing

    def look(self) -> Ledger:
        ledger = Ledger(self.store, self.subject, self._baselines)
        self._baselines, index = ledger.by_digest, ledger.index
        if (self._had_baselines or ledger.status.baselines.frozen) and not (index.digests or index.asked):
            index.lost = True
        return ledger

    @contextmanager
    def hold(self, patience: float = PATIENCE) -> Iterator[Ledger]:
        """The ledger, brought into line with the config. Nothing is written unless the caller commits."""
        with leased(self.store, self.subject.name, self.subject.target.every, patience, self.stop) as self.lease:
            self._plans = {fitted: plan for fitted, plan in self._plans.items() if not plan.has_commands}
            ledger = self.look()
            self._pin(ledger)
            self.regrade(ledger)
            if ledger.entries:
                self.rejudge(ledger, ledger.state.verdict.since)
            yield ledger

    def commit(self, ledger: Ledger) -> None:
        sum_up(ledger, self.subject, self.plan(ledger.index.adaptation), time.time())
        ledger.commit(self.lease)

    def rounds_since(self, since: float | None, otherwise: int) -> Iterable[Round]:
        name = self.subject.name
        entries = self.store.latest(name, "round", otherwise) if since is None else self.store.entries(name, since)
        return (entry for entry in entries if isinstance(entry, Round))

    def rejudge(self, ledger: Ledger, since: float | None) -> None:
        """Evidence is relative to the baselines, so when they change the stored rounds are judged afresh."""
        plan, engine, state = self.plan(ledger.index.adaptation), self.engine(ledger), State()
        for old in self.rounds_since(since, REJUDGED_ROUNDS):
            results = [
                result if old.suite_hash == plan.hash else plan.fixed[result.key].graded(result)
                for result in old.results
                if result.key in plan.fixed and (kept := ledger.frozen(result.key)) and old.time >= kept.until
            ]
            if results:
                state = engine.judge(state, results, old.time, plan.roster if old.trigger == "glance" else ())
        ledger.state = state

    def regrade(self, ledger: Ledger) -> None:
        regraded = {}
        for key, planned in self.plan(ledger.index.adaptation).fixed.items():
            if (kept := ledger.frozen(key) or ledger.learning.get(key)) and kept.graders != planned.graders:
                results = tuple(map(planned.graded, kept.baseline.results))
                regraded[key] = Kept(replace(kept.baseline, results=results), planned.graders, kept.until)
        if regraded:
            ledger.decide("regrade", OURSELVES, f"The graders of {len(regraded)} probes changed.", regraded)

    def _pin(self, ledger: Ledger) -> None:
        """A changed file replaces the baselines that it holds. An unchanged one only fills in what is missing."""
        if not self._pinned:
            return
        (adaptation, baselines), index = self._pinned, ledger.index
        if index.pin != self._pin_digest:
            index.pin, index.adaptation, index.undo = self._pin_digest, adaptation or index.adaptation, []
            due = {key: kept for key, kept in baselines.items() if ledger.frozen(key) != kept}
        else:
            due = {key: kept for key, kept in baselines.items() if not (ledger.frozen(key) or index.undo)}
        if due:
            ledger.decide("pin", OURSELVES, f"The target is pinned to {self.subject.target.baseline}.", due)

    def engine(self, ledger: Ledger) -> Engine:
        keys = self.plan(ledger.index.adaptation).fixed
        baselines = {key: kept.baseline for key in keys if (kept := ledger.frozen(key))}
        digests = [ledger.index.digests[key] for key in baselines]
        if not self._engine or self._engine[0] != digests:
            target = self.subject.target
            self._engine = digests, Engine(baselines, target.thresholds, target.rounds_per_day)
        return self._engine[1]
