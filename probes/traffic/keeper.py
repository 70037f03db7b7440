"""Keeping one replica's census in step with the store."""

import secrets

from probes.runner.status import decode
from probes.store.interface import Claim, Store
from probes.traffic import NAME
from probes.traffic.documents import CLAIM_SECONDS, Index, read_groups, write_groups
from shadow.traffic.census import MOST_GROUPS, Census, worth
from shadow.traffic.group import Group
from shadow.traffic.tracker import Tracker

SEEN_SLACK = 600  # a group with no other news is written this often, to show that it is in use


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
