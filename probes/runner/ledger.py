"""What the store holds of one subject. Changes are gathered here, and written all at once under a lease."""

import logging
import time
from collections.abc import Mapping
from typing import Literal

import msgspec

from probes.results import Result
from probes.runner.adaptation import Adaptation
from probes.runner.lease import Lease
from probes.runner.schedule import Schedule
from probes.runner.status import Status, decode
from probes.runner.subject import Subject, digest
from probes.store.entries import AnyEntry, Decision, VerdictChange
from probes.store.interface import Store
from probes.verdict.baseline import Baseline
from probes.verdict.engine import State
from probes.version import VERSION

log = logging.getLogger("sidecanary")

OURSELVES = "sidecanary"  # who decides, when no person does


class Kept(msgspec.Struct, frozen=True):
    """A baseline, with what is needed to keep it true."""

    baseline: Baseline
    graders: str  # the digest of the graders that gave its grades
    until: float  # its latest round; earlier rounds are never judged against it


class Undo(msgspec.Struct, frozen=True):
    """How things stood before an accept or an import."""

    time: float
    action: str
    by: str
    digests: dict[str, str | None]
    adaptation: Adaptation | None
    lost: bool
    since: float | None  # the onset of the drift that was accepted
    first: float  # the earliest round that is known to show the accepted behaviour


class Index(msgspec.Struct):
    adaptation: Adaptation | None = None
    digests: dict[str, str] = {}  # by probe key; a frozen baseline is stored under its digest, and never deleted
    undo: list[Undo] = []
    pin: str | None = None  # a digest of the pinned file that was last applied
    asked: bool = False  # someone asked for learning, so having no baseline is no accident
    lost: bool = False  # there were baselines, and even the list of them is gone


class Ledger:
    def __init__(self, store: Store, subject: Subject, cache: Mapping[str, Kept]) -> None:
        self._store, self._subject = store, subject
        self._names = {
            part: f"{subject.id}/{part}" for part in ("index", "learning", "state", "status", "stamps", "ahead")
        }
        self._names["schedule"] = "schedule"
        self._stored = store.read(subject.name, self._names.values())
        found = {part: self._stored.get(name) for part, name in self._names.items()}
        self.index = decode(found["index"], Index)
        self.learning = decode(found["learning"], dict[str, Kept])
        self.state = decode(found["state"], State)
        self.status = decode(found["status"], Status)
        self.stamps = decode(found["stamps"], dict[str, str])  # to tell replays by
        self.ahead = decode(found["ahead"], dict[str, Result])  # what glances have asked for the next scheduled round
        self.schedule = decode(found["schedule"], Schedule)
        self.by_digest: dict[str, Kept] = {}
        self.fetch(cache)
        self.entries: list[AnyEntry] = []
        self._new: dict[str, bytes] = {}
        self._verdict = self.status.verdict.verdict

    def fetch(self, cache: Mapping[str, Kept]) -> None:
        """Loads the baselines that the index names. One that is missing or damaged stays out, and so counts as lost."""
        self.by_digest |= {name: cache[name] for name in self.index.digests.values() if name in cache}
        wanted = [f"baseline/{name}" for name in self.index.digests.values() if name not in self.by_digest]
        for name, stored in self._store.read(self._subject.name, wanted).items():
            name = name.removeprefix("baseline/")
            if digest(msgspec.Raw(stored)) == name:
                self.by_digest[name] = msgspec.json.decode(stored, type=Kept)

    def frozen(self, key: str) -> Kept | None:
        return self.by_digest.get(self.index.digests.get(key, ""))

    def is_lost(self, key: str) -> bool:
        return not self.frozen(key) and (self.index.lost or key in self.index.digests)

    def decide(
        self,
        action: Literal["learn", "accept", "revert", "import", "pin", "regrade"],
        by: str,
        reason: str,
        baselines: Mapping[str, Kept | str | None],
    ) -> None:
        """The one way that a frozen baseline comes, changes or goes. A str is the digest of a stored one."""
        replaced = {key: self.index.digests.pop(key, None) for key in baselines}
        for key, kept in baselines.items():
            self.learning.pop(key, None)
            self.ahead.pop(key, None)  # it may be of the model that the old baseline was for
            if isinstance(kept, str):
                self.index.digests[key] = kept
            elif kept and kept.baseline.frozen:
                stored = msgspec.json.encode(kept, order="sorted")
                self.index.digests[key] = name = digest(msgspec.Raw(stored))
                self.by_digest[name], self._new[f"baseline/{name}"] = kept, stored
            elif kept:
                self.learning[key] = kept
        digests = {key: self.index.digests.get(key) for key in baselines}
        self.status = msgspec.structs.replace(self.status, baseline_changed=time.time())
        if action in ("accept", "import", "revert"):
            self.status = msgspec.structs.replace(self.status, alarmed_plan=None, blind=False)
        self.entries.append(
            Decision(
                time=time.time(),
                version=VERSION,
                action=action,
                by=by,
                reason=reason,
                baselines=digests,
                replaced=replaced,
            )
        )

    def commit(self, lease: Lease) -> None:
        lease.check()
        verdict = self.status.verdict
        if changed := verdict.verdict != self._verdict:
            self.entries.append(VerdictChange(time=time.time(), version=VERSION, before=self._verdict, verdict=verdict))
        encoded = {name: msgspec.json.encode(getattr(self, part)) for part, name in self._names.items()}
        documents = {name: data for name, data in encoded.items() if data != self._stored.get(name)}
        head = self._store.commit(lease.claim, self.entries, documents | self._new)
        if self.entries:
            log.info("%s: trail head %s", self._subject.name, head)
        if changed:
            channels = ", ".join(dict.fromkeys(finding.channel for finding in verdict.findings))
            log.info(
                "%s: %s, was %s%s", self._subject.name, verdict.verdict, self._verdict, channels and f" ({channels})"
            )
        self._stored, self._verdict, self.entries, self._new = encoded, verdict.verdict, [], {}
