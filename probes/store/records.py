"""Format 1: how an entry becomes a record, and how records are chained.

    body    zstd(MessagePack(entry))
    digest  SHA-256(body)
    hash    SHA-256(previous hash, number as 8 bytes, time as an 8-byte double, digest, kind); big-endian

The hash before the first record is SHA-256 of the target's name. Only stored bytes are hashed, so entries may gain
fields. The hash covers the body through its digest, so pruning can drop a body and leave the chain whole.
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, TypeVar

import msgspec
import zstandard

from probes.errors import StoreError
from probes.store.entries import AnyEntry, Pruning

T = TypeVar("T")

FORMAT = 1
LARGEST_ENTRY = 2**31  # decompressed; a frame names its own size, and an exported one may come from anywhere

_entries: msgspec.msgpack.Decoder[AnyEntry] = msgspec.msgpack.Decoder(AnyEntry)
_fields = msgspec.msgpack.Decoder(dict[str, Any])


@dataclass(frozen=True, slots=True)
class Head:
    """A trail's latest record."""

    number: int
    hash: str

    @classmethod
    def origin(cls, target: str) -> "Head":
        """The head of a trail with no records."""
        return cls(0, sha256(target.encode()).hexdigest())

    def __str__(self) -> str:
        """As `trail verify --head` takes it."""
        return f"{self.number}:{self.hash}"


@dataclass(frozen=True, slots=True)
class Record:
    number: int
    time: float
    kind: str
    digest: str
    hash: str
    body: bytes | None  # None once pruned

    @property
    def head(self) -> Head:
        return Head(self.number, self.hash)

    def follows(self, previous: Head) -> bool:
        try:
            return self.hash == _link(previous, self.time, self.kind, self.digest)
        except (ValueError, TypeError, AttributeError, struct.error):  # an altered field can hold anything
            return False

    def matches_digest(self) -> bool:
        return isinstance(self.body, bytes) and sha256(self.body).hexdigest() == self.digest

    def is_dropped_by(self, pruning: Pruning) -> bool:
        return self.kind == "round" and self.number <= pruning.through and self.time < pruning.before

    def entry(self) -> AnyEntry:
        return self._decoded(_entries)

    def fields(self) -> dict[str, Any]:
        """The entry as it was written, without the defaults of fields that came later."""
        return self._decoded(_fields)

    def _decoded(self, decoder: msgspec.msgpack.Decoder[T]) -> T:
        if self.body is None or not self.matches_digest():
            raise StoreError(f"record {self.number} of the trail is damaged; run `sidecanary trail verify`")
        try:
            if zstandard.frame_content_size(self.body) > LARGEST_ENTRY:
                raise zstandard.ZstdError("it is too large")
            return decoder.decode(zstandard.decompress(self.body))
        except (zstandard.ZstdError, msgspec.DecodeError) as error:
            raise StoreError(f"record {self.number} of the trail cannot be read by this release: {error}") from None


def chain(head: Head, entries: Iterable[AnyEntry]) -> Iterator[Record]:
    for entry in entries:
        body = zstandard.compress(_encode(entry), 6)
        kind, digest = str(entry.__struct_config__.tag), sha256(body).hexdigest()
        time = entry.time + 0.0  # a float, and never -0.0, which neither store keeps
        record = Record(head.number + 1, time, kind, digest, _link(head, time, kind, digest), body)
        head = record.head
        yield record


def check_format(found: int, place: object) -> None:
    if found > FORMAT:
        raise StoreError(
            f"the store at {place} has format {found}, and this release reads {FORMAT}: upgrade sidecanary"
        )


def _link(previous: Head, time: float, kind: str, digest: str) -> str:
    position = struct.pack(">Qd", previous.number + 1, time)
    return sha256(bytes.fromhex(previous.hash) + position + bytes.fromhex(digest) + kind.encode()).hexdigest()


def _encode(entry: AnyEntry) -> bytes:
    try:
        return msgspec.msgpack.encode(entry)
    except (UnicodeEncodeError, OverflowError):
        return msgspec.msgpack.encode(_storable(msgspec.to_builtins(entry)))


def _storable(value: Any) -> Any:
    """A provider's JSON can hold half a surrogate pair or a number past 64 bits. Neither may cost the round."""
    match value:
        case str():
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case int():
            return value if abs(value) < 2**63 else (2**63 - 1) * (1 if value > 0 else -1)
        case dict():
            return {_storable(key): _storable(item) for key, item in value.items()}
        case list() | tuple():
            return [_storable(item) for item in value]
    return value
