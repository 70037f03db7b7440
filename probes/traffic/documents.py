"""Reading and writing the groups and their index."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from probes.runner.status import decode
from probes.store.entries import AnyEntry
from probes.store.interface import Claim, Store
from probes.traffic import NAME
from shadow.traffic.group import Group, Summary

CLAIM_SECONDS = 5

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
