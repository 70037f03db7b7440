"""One replica's view of a group: judging its calls, and pooling what it learns with other replicas."""

import math

from msgspec.structs import replace

from shadow.change.watch import Batch, Levels, Watch
from shadow.traffic.checks import Check, Key, signal_of
from shadow.traffic.clumps import scatter_of
from shadow.traffic.group import WATCHED_FROM, Alarm, Group
from shadow.traffic.hindsight import look_back
from shadow.traffic.profile import Profile
from shadow.traffic.signals import Traits
from shadow.traffic.yardstick import Yardstick

BLOCK = 20  # calls that are judged together
BAR = math.log(1e5)
LATEST_LOTS = 3  # that a block is set against; with all of them, a change would pass for clumps
MOST_CHECKS = 128  # with evidence or an alarm


class Tracker:
    def __init__(self, group: Group) -> None:
        self._begin(group)

    def _begin(self, group: Group) -> None:
        self.group = group
        self._yardstick: Yardstick | None = None
        self._block: list[Traits] = []
        self._first: list[Traits] = []  # a block from before the group is watched, whose calls are learned singly
        self._middle = 0.0  # the block's time
        self._newest = Profile()  # while alarmed: calls that will replace the group's `lately`
        self._watches: dict[Key, Watch] = {}  # those with evidence and no alarm
        self.told()

    def told(self) -> None:
        """The other replicas have its news."""
        self._learned = Profile()
        self._touched: set[Key] = set()

    @property
    def has_news(self) -> bool:
        return bool(self._learned.calls or self._touched)

    @property
    def watched(self) -> bool:
        return self.group.reference.calls >= WATCHED_FROM

    def add(self, traits: Traits, now: float) -> None:
        self.group.seen = now
        if not self.watched:
            self._learn_first(traits, now)
            return
        self._block.append(traits)
        if len(self._block) == BLOCK // 2:
            self._middle = now
        elif len(self._block) == BLOCK:
            block, self._block = self._block, []
            self._take(Profile.of(block, now))

    def meet(self, stored: Group) -> None:
        """Takes another replica's version, and puts our own news on top of it."""
        ours = self.group
        if stored.decided != ours.decided:
            self._begin(stored)
            return
        stored.learn(self._learned)
        if self._touched:
            theirs = {key: alarm for key, alarm in stored.alarms.items() if key not in self._touched}
            stored.alarms = theirs | {key: alarm for key, alarm in ours.alarms.items() if key in self._touched}
            stored.lately = ours.lately
        if _signals(stored) - _signals(ours):
            self._newest = Profile()
        if stored.alarms:
            stored.unlearn()
        stored.seen = max(stored.seen, ours.seen)
        self.group, self._yardstick = stored, None
        self._watches = {key: watch for key, watch in self._watches.items() if key not in stored.alarms}

    def _take(self, block: Profile) -> None:
        group, before = self.group, _signals(self.group)
        self._judge(block)
        if group.growing and not before:
            self._learn(replace(block, scatter=scatter_of(block, sum(group.all_lots[-LATEST_LOTS:], block))))
            if group.lot_is_full:
                self._grow()
        if _signals(group) != before:  # the calls so far are of an earlier behaviour
            group.lately, self._newest = Profile(), Profile()
            if group.alarms:
                group.unlearn()
                self._yardstick = None
        elif group.alarms:
            group.lately = group.lately + block
            self._newest.add(block)
            if self._newest.calls >= WATCHED_FROM:
                group.lately, self._newest = self._newest, Profile()

    def _judge(self, block: Profile) -> None:
        alarms = self.group.alarms
        self._yardstick = self._yardstick or Yardstick(self.group.reference)
        open_keys = self._watches.keys() | alarms.keys()
        for check in self._yardstick.checks(block, open_keys):
            if check.key in open_keys or (check.stands_out and len(open_keys) < MOST_CHECKS):
                open_keys.add(check.key)
                self._step(check, block.until)

    def _step(self, check: Check, now: float) -> None:
        alarm = self.group.alarms.pop(check.key, None)
        watch = alarm.watch if alarm else self._watches.pop(check.key, Watch())
        bars = Levels(warn=BAR * check.clump, page=math.inf)  # traffic never pages
        watch = watch.step(_batch(check, alarm.limit if alarm else 1), bars, self._middle)
        if watch.level:
            self.group.alarms[check.key] = replace(alarm, watch=watch) if alarm else Alarm(watch, check.subject, now)
        elif watch.warn.runs:
            self._watches[check.key] = watch
        if alarm or watch.level:
            self._touched.add(check.key)

    def _learn_first(self, traits: Traits, now: float) -> None:
        call = Profile.of([traits], now)
        self._first.append(traits)
        if len(self._first) == BLOCK:
            call.scatter, self._first = scatter_of(Profile.of(self._first, now), self.group.reference + call), []
        self._learn(call)

    def _learn(self, calls: Profile) -> None:
        self.group.learn(calls)
        self._learned.add(calls)

    def _grow(self) -> None:
        if not (change := look_back(self.group.all_lots)):
            self.group.grow()
            self._yardstick = None
            return
        for check in change.checks:
            halfway = (check.usual + check.hits / check.calls) / 2
            watch = Watch().tripped(_batch(check, halfway), change.onset)
            self.group.alarms[check.key] = Alarm(watch, check.subject, self.group.seen, halfway)
            self._watches.pop(check.key, None)
            self._touched.add(check.key)


def _batch(check: Check, most: float) -> Batch:
    return Batch(check.scores, check.usual, Levels(min(check.limit, most), 1))


def _signals(group: Group) -> set[str]:
    return set(map(signal_of, group.alarms))
