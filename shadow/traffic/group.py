"""One group as it is stored: its reference, its alarms, and what the status says of them."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from shadow.change.watch import Watch
from shadow.traffic.checks import Key, signal_of
from shadow.traffic.profile import Profile
from shadow.traffic.yardstick import signals_of

WATCHED_FROM, FROZEN_AT = 100, 1200  # calls in a reference
GROWTH = 0.25  # a lot's size, as a share of the reference that it joins
IDLE_SECONDS = 86400  # after which a group is not shown, and may lose its place to a new one


class Alarm(msgspec.Struct, frozen=True):
    watch: Watch
    subject: str
    raised: float
    limit: float = 1  # where hindsight raised it, the check's own may be too wide to hold it


class Finding(msgspec.Struct, frozen=True):
    signal: str
    deviation: float  # the share of calls since the onset, minus the reference's; negative for fewer or lower
    since: float
    raised: float
    summary: str


class Summary(msgspec.Struct, frozen=True):
    """All that the status and the metrics need of a group."""

    route: str
    model: str
    label: str
    seen: float
    signals: tuple[str, ...]  # that are watched; none while learning
    findings: tuple[Finding, ...]
    by_prompt: bool
    revision: str
    accepted: float | None  # when, while that can be reverted


class Group(msgspec.Struct, omit_defaults=True):
    route: str
    model: str
    label: str
    by_prompt: bool  # False for the one that takes all of a model's calls, to watch which model serves them
    seen: float = 0
    reference: Profile = msgspec.field(default_factory=Profile)
    lots: list[Profile] = []  # the parts of a reference that has grown and is not yet frozen
    filling: Profile = msgspec.field(default_factory=Profile)  # the next lot
    alarms: dict[Key, Alarm] = {}
    lately: Profile = msgspec.field(default_factory=Profile)  # while alarmed: what an accept would make the reference
    decided: float = 0  # when it was last accepted or reverted; what a replica gathered before then is void
    before: "Group | None" = None  # the latest accept
    revision: str = ""

    @property
    def growing(self) -> bool:
        return (self.reference.calls < FROZEN_AT or bool(self.lots)) and not self.alarms

    @property
    def lot_is_full(self) -> bool:
        return self.filling.calls >= GROWTH * self.reference.calls

    @property
    def all_lots(self) -> list[Profile]:
        return [*(self.lots or [self.reference]), self.filling]

    def learn(self, calls: Profile) -> None:
        if self.reference.calls < WATCHED_FROM:
            self.reference.add(calls)
        elif self.growing:
            self.filling.add(calls)

    def grow(self) -> None:
        """The lot that comes after a full reference does not join it. It only vouches for those before."""
        if self.reference.calls < FROZEN_AT:
            self.lots, self.reference = self.all_lots, self.reference + self.filling
        else:
            self.lots = []
        self.filling = Profile()

    def unlearn(self) -> None:
        """Takes out of the reference what came after the onset of its alarms."""
        onset = min(alarm.watch.change.since for alarm in self.alarms.values())
        if self.lots:
            self.lots = [self.lots[0], *(lot for lot in self.lots[1:] if lot.until <= onset)]
            self.reference = sum(self.lots, Profile())
            signals = signals_of(self.reference)  # one that it no longer has enough of could never clear
            self.alarms = {key: alarm for key, alarm in self.alarms.items() if signal_of(key) in signals}
        self.filling = Profile()

    def accepted(self, now: float) -> "Group":
        names = self.route, self.model, self.label, self.by_prompt
        reference = replace(self.lately, scatter=self.reference.scatter)  # the app's users have not changed
        return Group(*names, self.seen, reference, decided=now, before=replace(self, before=None))

    def reverted(self, now: float) -> "Group":
        return replace(self.before, decided=now, seen=self.seen) if self.before else self

    def summary(self) -> Summary:
        signals = tuple(signals_of(self.reference)) if self.reference.calls >= WATCHED_FROM else ()
        accepted = self.decided if self.before else None
        findings = tuple(self._findings())
        return Summary(
            self.route, self.model, self.label, self.seen, signals, findings, self.by_prompt, self.revision, accepted
        )

    def _findings(self) -> Iterator[Finding]:
        for key, alarm in self.alarms.items():
            run = alarm.watch.change
            now, usual = (1 - run.mean, 1 - run.usual_mean) if key.endswith("-") else (run.mean, run.usual_mean)
            deviation = usual - now if key.endswith("<") else now - usual
            summary = f"Answers {alarm.subject}: {now:.0%}, from {usual:.0%}."
            yield Finding(signal_of(key), round(deviation, 4), run.since, alarm.raised, summary)
