"""A trail as JSON Lines. A line holds a record twice: as fields to read, and as the bytes that were hashed."""

import base64
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TextIO

import msgspec

from probes.store.records import Head, Record

Link = tuple[str, Head, Record]  # a target, the head before a record of its trail, and the record

TIMES = ("time", "start", "before", "since", "last_round", "last_conclusive_round")
# A terminal obeys these, or a reader of lines splits at them.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029]")


def write_jsonl(links: Iterable[Link], out: TextIO) -> None:
    for link in links:
        out.write(line_of(*link) + "\n")


def line_of(target: str, previous: Head, record: Record) -> str:
    """It depends on the stored bytes alone, so a later release can check it by making it again."""
    place = {"target": target, "number": record.number, "kind": record.kind, "time": record.time}
    chain = {"hash": record.hash, "previous_hash": previous.hash, "digest": record.digest, "timestamp": record.time}
    if record.body is None:
        line = place | chain | {"pruned": True}
    else:
        line = place | chain | record.fields() | {"stored": base64.b64encode(record.body).decode()}
    if isinstance(verdict := line.get("verdict"), dict):
        line["verdict"] = _dated(verdict) | {"findings": [_dated(finding) for finding in verdict["findings"]]}
    return escaped(msgspec.json.encode(_dated(line)).decode())


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def escaped(text: str) -> str:
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _dated(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {name: iso(time) for name in TIMES if isinstance(time := fields.get(name), float)}
