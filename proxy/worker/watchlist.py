"""The configured targets, kept in step with their files and with the store."""

import functools
import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from probes.errors import InputError, StoreError
from probes.fields import BUILTIN
from probes.runner.door import Door
from probes.runner.monitor import Monitor
from probes.runner.scheduler import Scheduler
from probes.runner.status import Standing, blinded, flag_suspects, read_standing
from probes.runner.subject import Subject
from probes.store import open_store
from probes.target import Target
from probes.traffic.status import Flow
from probes.verdict.verdict import Notice
from proxy.config import Config, Options
from proxy.routes import Route
from proxy.watch import Watch
from proxy.worker.link import Loaded

log = logging.getLogger("sidecanary")


class Settings(NamedTuple):
    """All of the config that one target's scheduler depends on."""

    target: Target
    route: Route
    retention: float | None
    refusal_phrases: tuple[str, ...]


@dataclass
class Watched:
    settings: Settings
    files: Watch  # its suites and its pinned baseline
    subject: Subject
    scheduler: Scheduler | None = None
    thread: threading.Thread | None = None
    config_fault: str | None = None
    standing: Standing | None = None  # the last that could be read, so that a dead store resolves no page

    @property
    def target(self) -> Target:
        return self.settings.target


class Watchlist:
    def __init__(self, options: Options, loaded: Loaded, open_door: Callable[[Sequence[str]], Door]) -> None:
        """`open_door` is given the refusal phrases."""
        self.options, self.loaded = options, loaded
        self.scope = self.config.scope
        self.store = open_store(self.config.store, self.scope)
        self._door_for = functools.lru_cache(maxsize=1)(open_door)
        self.targets: dict[str, Watched] = {}
        self.flows: list[Flow] = []  # of production's traffic
        self.store_fault: str | None = None

    @property
    def config(self) -> Config:
        return self.loaded.config

    def refresh(self, loaded: Loaded) -> None:
        """Blocks on files and on the store."""
        self.loaded = loaded
        self._follow(self.config)
        try:
            self._read_standings()
            self.store_fault = None
        except StoreError as error:
            if not self.store_fault:
                log.error("probing has stopped: %s", error)
            self.store_fault = str(error)

    def standings(self) -> list[Standing]:
        """Read now, not as of the last refresh."""
        now = time.time()

        def read(one: Watched) -> Standing:
            return one.scheduler.monitor.standing(now) if one.scheduler else read_standing(self.store, one.subject, now)

        return flag_suspects([_with_faults(read(one), one) for one in self.targets.values()])

    def stop(self, patience: float) -> None:
        """Schedulers that are between calls give their claims back; the others' lapse."""
        deadline = time.monotonic() + patience
        for watched in self.targets.values():
            _stop(watched)
        for watched in self.targets.values():
            if watched.thread:
                watched.thread.join(max(0, deadline - time.monotonic()))

    def _read_standings(self) -> None:
        for standing in self.standings():
            self.targets[standing.subject.name].standing = standing

    def _follow(self, config: Config) -> None:
        targets = {}
        for target in config.targets if config.observe.enabled else ():
            watched = self.targets.get(target.name)
            settings = Settings(target, config.route_of(target), config.retention, (*config.observe.refusal_phrases,))
            if not watched or watched.settings != settings or watched.files.changed():
                watched = self._renew(watched, settings, config.subject(target))
            targets[target.name] = watched
        for name in self.targets.keys() - targets.keys():
            _stop(self.targets[name])
        self.targets = targets

    def _renew(self, old: Watched | None, settings: Settings, subject: Subject) -> Watched:
        """With a bad suite the last good one goes on, if there was one."""
        target = settings.target
        paths = [Path(suite) for suite in target.suites if not suite.startswith(BUILTIN)]
        new = Watched(settings, Watch(paths + ([target.baseline] if target.baseline else [])), subject)
        if old and old.scheduler:
            new.subject, new.scheduler, new.thread, new.standing = old.subject, old.scheduler, old.thread, old.standing
        try:
            monitor = Monitor(subject, self.store, new.scheduler.monitor if new.scheduler else None)
        except InputError as error:
            new.config_fault = str(error)
            log.error("%s: %s", target.name, error)
            return new
        _stop(new)
        door = self._door_for(settings.refusal_phrases)
        new.subject, new.scheduler = subject, Scheduler(monitor, door, self.scope, settings.retention)
        new.thread = new.scheduler.start()
        return new


def _with_faults(standing: Standing, watched: Watched) -> Standing:
    """The store cannot say that this replica is unable to probe."""
    if fault := watched.scheduler.fault if watched.scheduler else watched.config_fault:
        standing.verdict = blinded(standing.verdict, Notice("not_probing", f"No round can run here: {fault}"))
    return standing


def _stop(watched: Watched) -> None:
    if watched.scheduler:
        watched.scheduler.monitor.stop.set()
