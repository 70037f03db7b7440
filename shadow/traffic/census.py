"""All the groups that one replica follows, in bounded memory."""

from shadow.traffic.glimpse import Glimpse
from shadow.traffic.group import IDLE_SECONDS, Group
from shadow.traffic.outline import Outline, digest, literal
from shadow.traffic.recent import Recent
from shadow.traffic.sentences import Sentences
from shadow.traffic.signals import SERVED_MODEL, Traits
from shadow.traffic.templates import Templates
from shadow.traffic.tracker import Tracker
from shadow.traffic.traits import traits_of

MOST_GROUPS = 256
MOST_NEWCOMERS, NEWCOMER_CALLS = 512, 10  # a group is kept apart, and not stored, until it has so many calls
# A prompt that came so often before any template fitted it keeps its group, where a restart would put it again.
OWN_CALLS = 40
MOST_FRAMES, MOST_LITERALS = 32, 1024


class Census:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self.trackers: dict[str, Tracker] = {}  # by the keyed hash of what the group holds constant
        self.newcomers: Recent[str, Tracker] = Recent(MOST_NEWCOMERS)
        self.unplaced = 0  # calls of groups for which there was no room
        self._frames: Recent[bytes, Templates] = Recent(MOST_FRAMES)
        self._literals: Recent[int, str] = Recent(MOST_LITERALS)
        self._models: Recent[tuple[str, str | None], str] = Recent(MOST_GROUPS)
        self._sentences = Sentences()

    def add(self, glimpse: Glimpse) -> None:
        self._count(self._name(glimpse), glimpse, traits_of(glimpse), by_prompt=True)
        # Which model serves a call does not depend on its prompt, so no deploy interrupts this.
        if served := glimpse.shape.served_model:
            model = glimpse.route, glimpse.shape.model
            name = self._models.get(model) or self._models.use(model, self._keyed(*model))
            self._count(name, glimpse, [(SERVED_MODEL, (served,))], by_prompt=False)

    def _keyed(self, *parts: object) -> str:
        return digest(*parts, key=self.secret).hex()

    def _name(self, glimpse: Glimpse) -> str:
        written = literal(glimpse)
        if name := self._literals.get(written):
            return name
        outline = Outline(glimpse, self._sentences)
        templates = self._frames.use(outline.frame, self._frames.get(outline.frame) or Templates(outline.frame))
        name = self._keyed(outline.whole)
        if name in self.trackers and self.trackers[name].group.reference.calls >= OWN_CALLS:
            templates.forget(outline.whole)
            return self._literals.use(written, name)
        return self._keyed(templates.identify(outline))

    def _count(self, name: str, glimpse: Glimpse, traits: Traits, by_prompt: bool) -> None:
        tracker = self.trackers.get(name) or self.newcomers.get(name)
        tracker = tracker or Tracker(Group(glimpse.route, glimpse.shape.model or "", glimpse.label, by_prompt))
        if glimpse.label == tracker.group.model:  # a name may earn its label late, and earns it anew after a restart
            tracker.group.label = glimpse.label
        if name in self.trackers:
            tracker.add(traits, glimpse.time)
        elif tracker.group.reference.calls < NEWCOMER_CALLS:
            tracker.add(traits, glimpse.time)
            self.newcomers.use(name, tracker)
        elif self._make_room(glimpse.time):
            self.trackers[name] = self.newcomers.pop(name)
            tracker.add(traits, glimpse.time)
        else:
            self.unplaced += 1

    def _make_room(self, now: float) -> bool:
        if len(self.trackers) < MOST_GROUPS:
            return True
        name, spare = min(self.trackers.items(), key=lambda item: worth(item[1], now))
        if worth(spare, now)[0]:
            return False
        del self.trackers[name]
        return True


def worth(tracker: Tracker, now: float) -> tuple[bool, bool, float]:
    """The order in which groups give up their places. One that is watched and in use never does."""
    return tracker.watched and now - tracker.group.seen < IDLE_SECONDS, tracker.watched, tracker.group.seen
