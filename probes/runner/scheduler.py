"""Runs one subject's rounds when they are due, taking turns with any other replicas."""

import logging
import math
import random
import threading
import time

from probes.errors import ClaimLostError, StoreError, describe_crash
from probes.runner.door import Door
from probes.runner.glances import glance, unglanced
from probes.runner.lease import BusyError, StoppedError
from probes.runner.ledger import Ledger
from probes.runner.monitor import Monitor
from probes.runner.rounds import run_round
from probes.runner.schedule import Clock, Schedule
from probes.store.entries import Trigger
from probes.verdict.verdict import Verdict

log = logging.getLogger("sidecanary")

LONGEST_SLEEP = 5
# The pause after a round, in which a waiting command gets its turn.
BREATH = 0.15
PRUNE_EVERY = 3600


class Scheduler:
    def __init__(self, monitor: Monitor, door: Door, scope: str, retention: float | None) -> None:
        self.monitor = monitor
        self.fault: str | None = None  # why the latest attempt at a round failed
        self.store_failed = False
        self.asked_at = 0.0  # when production's traffic drifted, and so asked for a round
        self._door, self._retention = door, retention
        self._target = monitor.subject.target
        self._clock = Clock(f"{scope}/{self._target.name}", self._target.every)
        self._synced = False
        self._pruned = 0.0

    def start(self) -> threading.Thread:
        thread = threading.Thread(target=self._run, name=self._target.name, daemon=True)
        thread.start()
        return thread

    def _run(self) -> None:
        pause, failures = 0.0, 0
        while not self.monitor.stop.wait(min(pause, threading.TIMEOUT_MAX)):
            try:
                pause = self._step()
                self.fault, self.store_failed, failures = None, False, 0
            except StoppedError:
                return
            except (BusyError, ClaimLostError):
                pause = min(self._target.every / 8, LONGEST_SLEEP) * random.uniform(0.5, 1.5)
            except StoreError as error:
                # A store that reserves tokens and cannot keep a round must not have the round paid for again and again.
                failures += 1
                pause = min(self._target.every, 2.0 ** min(failures, 20))
                self._fail(str(error), store=True)
            except Exception as error:
                pause = self._target.every
                self._fail(f"the round crashed with {describe_crash(error)}", store=False)

    def _fail(self, fault: str, store: bool) -> None:
        if fault != self.fault:
            log.error("%s: %s", self._target.name, fault)
        self.fault, self.store_failed = fault, store

    def _step(self) -> float:
        """Returns how long to sleep."""
        monitor, now = self.monitor, time.time()
        standing = monitor.standing(now)
        wait = min(self._dues(standing.schedule, standing.verdict, standing.spent, now).values()) - now
        if wait > 0 and self._synced:
            return min(wait, LONGEST_SLEEP)
        with monitor.hold(patience=0) as ledger:
            # Another replica may have run the round between our look and our claim.
            now = time.time()
            dues = self._dues(ledger.schedule, ledger.status.verdict, standing.spent, now)
            if trigger := next((trigger for trigger, due in dues.items() if due <= now), None):
                self._act(ledger, trigger, now)
            else:
                monitor.commit(ledger)  # a new pin or new graders need no round
            self._synced = True
            if self._retention and now - self._pruned > PRUNE_EVERY:
                # The evidence for an open alarm is kept, since a regrade judges it again.
                monitor.store.prune(monitor.lease.claim, min(now - self._retention, ledger.status.verdict.since or now))
                self._pruned = now
        return BREATH

    def _act(self, ledger: Ledger, trigger: Trigger, now: float) -> None:
        if trigger == "glance":
            glancing = glance(self.monitor, ledger, self._door)
        else:
            # After downtime, or another model's turns, the glances' answers are old. Drifted traffic needs new ones.
            last = ledger.state.verdict.last_round or 0
            if now - last > 1.5 * self._target.every or self.asked_at > last:
                ledger.ahead = {}
            ledger.schedule = self._clock.started(ledger.schedule, now, early=trigger == "early")
            run_round(self.monitor, ledger, self._door, trigger)
            glancing = trigger == "schedule"
        left = len(unglanced(self.monitor, ledger)) if glancing else 0
        ledger.schedule = self._clock.with_glance(ledger.schedule, time.time(), left)
        if trigger == "glance" or ledger.schedule.glance:
            self.monitor.commit(ledger)

    def _dues(self, schedule: Schedule, verdict: Verdict, spent: int, now: float) -> dict[Trigger, float]:
        """In order of precedence. The day's scheduled rounds have the first claim on its budget."""
        dues: dict[Trigger, float] = {"schedule": self._clock.due(schedule, now)}
        rounds_left = math.ceil((86400 - now % 86400) / self._target.every)
        if spent + (rounds_left + 1) * schedule.tokens <= self._target.daily_token_budget:
            if verdict.hurry or (verdict.levels and self.asked_at > (verdict.last_conclusive_round or 0)):
                dues["early"] = self._clock.early_due(schedule)
            if schedule.glance:
                dues["glance"] = max(schedule.glance, schedule.not_before)
        return dues
