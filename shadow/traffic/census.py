"""All the groups that one replica follows, in bounded memory."""

from collections import OrderedDict
from typing import TypeVar

from shadow.traffic.glimpse import Glimpse
from shadow.traffic.group import Group
from shadow.traffic.outline import Outline, digest, literal
from shadow.traffic.sentences import Sentences
from shadow.traffic.templates import Templates
from shadow.traffic.tracker import Tracker
from shadow.traffic.traits import SERVED_MODEL, Traits, traits_of

K = TypeVar("K")
V = TypeVar("V")

MOST_GROUPS = 256
MOST_NEWCOMERS, NEWCOMER_CALLS = 512, 10  # a group is kept apart, and not stored, until it has so many calls
MOST_FRAMES, MOST_LITERALS = 32, 1024
IDLE_SECONDS = 86400  # after which a group is not shown, and may lose its place to a new one


class Census:
    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self.trackers: dict[str, Tracker] = {}  # by the keyed hash of what the group holds constant
        self.newcomers: OrderedDict[str, Tracker] = OrderedDict()
        self.unplaced = 0  # calls of groups for which there was no room
        self._frames: OrderedDict[bytes, Templates] = OrderedDict()
        self._literals: OrderedDict[int, str] = OrderedDict()
        self._models: OrderedDict[tuple[str, str | None], str] = OrderedDict()
        self._sentences = Sentences()

    def add(self, glimpse: Glimpse) -> None:
        self._count(self._name(glimpse), glimpse, traits_of(glimpse), by_prompt=True)
        # Which model serves a call does not depend on its prompt, so no deploy interrupts this.
        if served := glimpse.shape.served_model:
            model = glimpse.route, glimpse.shape.model
            name = self._models.get(model) or _use(self._models, model, self._keyed(*model), MOST_GROUPS)
            self._count(name, glimpse, [(SERVED_MODEL, (served,))], by_prompt=False)

    def _keyed(self, *parts: object) -> str:
        return digest(*parts, key=self.secret).hex()

    def _name(self, glimpse: Glimpse) -> str:
        written = literal(glimpse)
        if name := self._literals.get(written):
            return name
        outline = Outline(glimpse, self._sentences)
        templates = self._frames.get(outline.frame) or Templates(outline.frame)
        _use(self._frames, outline.frame, templates, MOST_FRAMES)
        name = self._keyed(outline.whole)
        if name in self.trackers and self.trackers[name].watched:
            templates.forget(outline.whole)
            return _use(self._literals, written, name, MOST_LITERALS)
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
            _use(self.newcomers, name, tracker, MOST_NEWCOMERS)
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


def _use(cache: OrderedDict[K, V], key: K, value: V, most: int) -> V:
    cache[key] = value
    cache.move_to_end(key)
    if len(cache) > most:
        cache.popitem(last=False)
    return value
