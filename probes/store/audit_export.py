"""Checking a JSON Lines export against its chain, without the store."""

import json
from collections.abc import Collection
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

import msgspec

from probes.errors import InputError, StoreError
from probes.store.audit import BrokenTrailError, Verified, alteration
from probes.store.entries import Pruning
from probes.store.export import line_of
from probes.store.records import Head, Record
from probes.words import when


class Line(msgspec.Struct):
    """The fields that the chain covers."""

    target: str
    number: int
    kind: str
    timestamp: float
    digest: str
    hash: str
    previous_hash: str
    stored: bytes | None = None


class ExportedTrail:
    """One target's lines. They may begin anywhere in its trail, and must then go on without a break."""

    def __init__(self, first: Line, wanted: Collection[str]) -> None:
        self.target, self._first, self._wanted = first.target, first, wanted
        self.fault: BrokenTrailError | None = None
        self._head = Head(first.number - 1, first.previous_hash) if first.number > 1 else Head.origin(first.target)
        self._held: list[Head] = []  # of the wanted hashes
        self._pruned = 0
        self._unaccounted: list[Record] = []  # pruned, by a pruning that is still to come
        self._last_time = first.timestamp

    def add(self, line: Line, text: str) -> None:
        if self.fault:
            return
        record = Record(line.number, line.timestamp, line.kind, line.digest, line.hash, line.stored)
        expected = self._head.number + 1
        if record.number > expected:
            self._fail(expected, "is missing")
        elif record.number < expected:
            self._fail(record.number, "is repeated or out of order")
        elif problem := alteration(record, self._head):
            self._fail(record.number, problem)
        elif not _says_the_same(text, self.target, self._head, record):
            self._fail(record.number, "was altered: its fields are not those of its stored bytes")
        else:
            self._keep(record)

    def finish(self) -> None:
        if self._unaccounted and not self.fault:
            problem = "has no content, and no pruning in this file accounts for it; an export without --to has them all"
            self._fail(self._unaccounted[0].number, problem)

    def holds(self, number: int | None, hash: str) -> bool:
        return any(head.hash == hash and number in (None, head.number) for head in self._held)

    def __str__(self) -> str:
        verified = Verified(self._head, self._pruned, self._first.number)
        return f"{verified}, from {when(self._first.timestamp)} to {when(self._last_time)} UTC"

    def _keep(self, record: Record) -> None:
        self._head, self._last_time = record.head, record.time
        if record.hash in self._wanted:
            self._held.append(record.head)
        if record.body is None:
            self._pruned += 1
            self._unaccounted.append(record)
        elif record.kind == "pruning":
            with suppress(StoreError):  # one that cannot be read accounts for nothing
                if isinstance(pruning := record.entry(), Pruning):
                    self._unaccounted = [it for it in self._unaccounted if not it.is_dropped_by(pruning)]

    def _fail(self, number: int, problem: str) -> None:
        self.fault = BrokenTrailError(self.target, number, problem)


def read_export(path: Path, wanted: Collection[str] = ()) -> dict[str, ExportedTrail]:
    """By target. `wanted` are the hashes that `holds` will be asked about."""
    trails: dict[str, ExportedTrail] = {}
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, text in enumerate(file, 1):
                if text := text.strip():
                    line = _parse(text, f"{path}:{number}")
                    if line.target not in trails:
                        trails[line.target] = ExportedTrail(line, wanted)
                    trails[line.target].add(line, text)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {str(error.strerror).lower()}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8, so not a file as `sidecanary trail export` wrote it") from None
    if not trails:
        raise InputError(f"{path}: the file is empty, so nothing was verified")
    for trail in trails.values():
        trail.finish()
    return trails


def _parse(text: str, place: str) -> Line:
    try:
        return msgspec.json.decode(text, type=Line)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = error if text.startswith("{") else "only JSON Lines can be verified"
        raise InputError(f"{place}: not a line from `sidecanary trail export`: {cause}") from None


def _says_the_same(text: str, target: str, previous: Head, record: Record) -> bool:
    try:
        expected = line_of(target, previous, record)
        return text == expected or _meaning(text) == _meaning(expected)
    except (StoreError, ValueError, TypeError, LookupError, OverflowError, RecursionError):
        return False  # bytes that someone made up can hold anything


def _meaning(text: str) -> object:
    """Spacing and the order of keys do not count. A key that is there twice does, since readers differ on it."""
    return json.loads(text, object_pairs_hook=lambda pairs: tuple(sorted(pairs, key=itemgetter(0))))
