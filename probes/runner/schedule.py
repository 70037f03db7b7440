"""When a target's next round is due. Replicas agree because they read one stored `Schedule`."""

import math
import zlib

import msgspec

EARLY_DELAY = 60
# So a flapping signal adds at most a sixth to the spend.
EARLY_ROUNDS, EARLY_WINDOW_SLOTS = 4, 24
# Rounds that are closer together than this for each fingerprint probe need no glances between them.
LEAST_GLANCE_GAP = 30


class Schedule(msgspec.Struct, frozen=True):
    slot: float | None = None  # when the latest scheduled round was due
    last_round: float | None = None  # the latest on the trail, whatever its trigger
    early: tuple[float, ...] = ()  # when the latest early rounds ran
    not_before: float = 0  # the provider's Retry-After
    rounds: int = 0  # turns the rotating sample
    tokens: int = 0  # of the latest whole round
    glance: float | None = None  # when the next is due


class Clock:
    """Slots are `every` apart, at a phase that the name fixes, so that targets do not all probe at once."""

    def __init__(self, name: str, every: float) -> None:
        self._every = every
        self._phase = zlib.crc32(name.encode()) / 2**32 * every

    def slot_at(self, time: float) -> float:
        return math.floor((time - self._phase) / self._every) * self._every + self._phase

    def due(self, schedule: Schedule, now: float) -> float:
        # A slot far in the future was written under a wrong clock, and must not stop probing until then.
        if schedule.slot is None or schedule.slot > now + max(self._every, 300):
            return now
        return max(self.slot_at(schedule.slot + 1.5 * self._every), schedule.not_before)

    def early_due(self, schedule: Schedule) -> float:
        """The soonest that a round may be brought forward to."""
        rested = schedule.early[0] + EARLY_WINDOW_SLOTS * self._every if len(schedule.early) >= EARLY_ROUNDS else 0
        return max((schedule.last_round or 0) + EARLY_DELAY, rested, schedule.not_before)

    def with_glance(self, schedule: Schedule, now: float, probes: int) -> Schedule:
        """Spaces that many probes evenly over the time until the next scheduled round."""
        gap = (self.due(schedule, now) - now) / (probes + 1)
        return msgspec.structs.replace(schedule, glance=now + gap if probes and gap >= LEAST_GLANCE_GAP else None)

    def started(self, schedule: Schedule, now: float, early: bool) -> Schedule:
        if early:
            return msgspec.structs.replace(schedule, early=(*schedule.early, now)[-EARLY_ROUNDS:])
        return msgspec.structs.replace(schedule, slot=now if schedule.slot is None else self.slot_at(now))
