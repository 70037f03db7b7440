"""Keeping one replica's census in step with the store."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from probes.runner.status import decode
from probes.store.entries import AnyEntry
from probes.store.interface import Claim, Store
from probes.traffic import NAME
from shadow.traffic.census import MOST_GROUPS, Census, worth
from shadow.traffic.group import Group, Summary
from shadow.traffic.tracker import Tracker

CLAIM_SECONDS = 5
SEEN_SLACK = 600  # a group with no other news is written this often, to show that it is in use

Index = dict[str, Summary]


def read_index(store: Store) -> Index:
    return decode(store.read(NAME, ["index"]).get("index"), Index)


def read_groups(store: Store, names: Collection[str]) -> dict[str, Group]:
    """One that is damaged is left out."""
    groups = {}
    for name, stored in store.read(NAME, [f"group/{name}" for name in names]).items() if names else ():
        with suppress(msgspec.DecodeError):
            groups[name.removeprefix("group/")] = msgspec.json.decode(stored, type=Group)
    return groups


def write_groups(
    store: Store,
    claim: Claim,
    index: Index,
    groups: Mapping[str, Group | None],
    entries: Sequence[AnyEntry] = (),
    **documents: bytes,
) -> str:
    """None deletes a group. Returns the revision that the others now have."""
    revision = secrets.token_hex(6)
    revised = {name: replace(group, revision=revision) for name, group in groups.items() if group}
    index = {name: summary for name, summary in index.items() if name not in groups}
    index |= {name: group.summary() for name, group in revised.items()}
    stored = {f"group/{name}": msgspec.json.encode(revised[name]) if name in revised else None for name in groups}
    store.commit(claim, entries, stored | documents | {"index": msgspec.json.encode(index)})
    return revision


class Keeper:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.census = Census(secrets.token_hex(16).encode())  # until the store gives the scope's own
        self._stored: bytes | None = None
        self._index: Index = {}

    def sync(self, now: float) -> None:
        """Raises StoreError, and then keeps its news for the next time."""
        self._pull()
        if self._news() and (claim := self._store.claim(NAME, CLAIM_SECONDS)):
            try:
                self._pull()
                self._push(claim, now)
            finally:
                self._store.release(claim)

    def _pull(self) -> None:
        found = self._store.read(NAME, ["secret", "index"])
        secret, stored = found.get("secret", self.census.secret), found.get("index")
        if stored == self._stored and secret == self.census.secret:
            return
        index = decode(stored, Index)
        if secret != self.census.secret:  # what was learned under another secret has no name in this store
            self.census = Census(secret)
        trackers = self.census.trackers
        stale = [
            name for name, it in index.items() if name not in trackers or trackers[name].group.revision != it.revision
        ]
        for name, group in read_groups(self._store, stale).items():
            if tracker := trackers.get(name) or self.census.newcomers.pop(name, None):
                tracker.meet(group)
            trackers[name] = tracker or Tracker(group)
        # Another replica gave their places away. A store that has lost everything is filled again instead.
        for name in self._index.keys() - index.keys() if stored else ():
            trackers.pop(name, None)
        self._stored, self._index = stored, index

    def _news(self) -> dict[str, Tracker]:
        return {
            name: tracker
            for name, tracker in self.census.trackers.items()
            if tracker.has_news
            or not (stored := self._index.get(name))
            or tracker.group.seen - stored.seen > SEEN_SLACK
        }

    def _push(self, claim: Claim, now: float) -> None:
        trackers = self.census.trackers
        for name in sorted(trackers, key=lambda name: worth(trackers[name], now))[:-MOST_GROUPS]:
            del trackers[name]
        news = self._news()
        groups: dict[str, Group | None] = dict.fromkeys(self._index.keys() - trackers.keys())
        groups |= {name: tracker.group for name, tracker in news.items()}
        revision = write_groups(self._store, claim, self._index, groups, secret=self.census.secret)
        for tracker in news.values():
            tracker.group.revision = revision
            tracker.told()
