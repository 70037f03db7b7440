"""Changing references on someone's word. Replicas follow within a second or two."""

import threading
import time
from collections.abc import Callable, Collection
from typing import Literal

from probes.errors import InputError
from probes.runner.lease import leased
from probes.store.entries import Decision
from probes.store.interface import Store
from probes.traffic import NAME
from probes.traffic.documents import CLAIM_SECONDS, read_groups, read_index, write_groups
from probes.version import VERSION
from shadow.traffic.group import Group


def accept(store: Store, groups: Collection[str], by: str, reason: str) -> None:
    """The latest calls of each group that is still drifting become its reference."""
    _decide(store, groups, "accept", by, reason, lambda group, now: group.accepted(now) if group.alarms else None)


def revert(store: Store, by: str, reason: str) -> float:
    """Returns the time of the accept that was undone."""
    accepts = {name: summary.accepted for name, summary in read_index(store).items() if summary.accepted}
    if not accepts:
        raise InputError("there is no accept or import to revert")
    latest = max(accepts.values())
    _decide(store, [name for name, when in accepts.items() if when == latest], "revert", by, reason, Group.reverted)
    return latest


def _decide(
    store: Store,
    names: Collection[str],
    action: Literal["accept", "revert"],
    by: str,
    reason: str,
    change: Callable[[Group, float], Group | None],
) -> None:
    with leased(store, NAME, 2 * CLAIM_SECONDS, 6 * CLAIM_SECONDS, threading.Event()) as lease:
        now, old = time.time(), read_groups(store, names)
        new = {name: changed for name, group in old.items() if (changed := change(group, now))}
        entry = Decision(
            time=now,
            version=VERSION,
            action=action,
            by=by,
            reason=reason,
            baselines={_key(name, group): group.reference.digest() for name, group in new.items()},
            replaced={_key(name, old[name]): old[name].reference.digest() for name in new},
        )
        write_groups(store, lease.claim, read_index(store), new, [entry])


def _key(name: str, group: Group) -> str:
    return f"{group.route}/{group.model}/{name}"
