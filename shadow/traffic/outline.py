"""A call's setup in a form that can be compared: whole, and as a set of small pieces."""

from hashlib import blake2b
from operator import xor
from typing import Any
from zlib import crc32

import msgspec

from shadow.traffic.glimpse import Glimpse
from shadow.traffic.sentences import Sentences
from shadow.wire.payload import BAD_JSON, parse

LONGEST_BY_WORDS = 3000  # a longer prompt is compared by its sentences
# Objects that hold several settings, each of which may vary alone.
NESTED = frozenset({"generationConfig", "generation_config", "inferenceConfig", "options"})


def digest(*parts: Any, key: bytes = b"") -> bytes:
    return blake2b(msgspec.msgpack.encode(parts), digest_size=12, key=key).digest()


def literal(glimpse: Glimpse) -> int:
    """The same, in one process, for calls that were set up byte for byte alike. It saves making their outlines."""
    shape, setup = glimpse.shape, glimpse.setup
    return hash((glimpse.route, shape.model, shape.api, shape.streamed, *setup.settings.items(), *setup.system))


class Outline:
    def __init__(self, glimpse: Glimpse, sentences: Sentences) -> None:
        shape, setup = glimpse.shape, glimpse.setup
        self.settings = _settings(setup.settings)
        text = "\n".join([_text(parse(part) or part.decode(errors="replace")) for part in setup.system])
        self.by_words = len(text) <= LONGEST_BY_WORDS
        columns = [*zip(*sentences.of(text, self.by_words), strict=True)]
        digests, self._firsts, self._lasts, self._inner = columns or [()] * 4
        # What was asked for says it best, since a filter answers a request for a stream with a plain error.
        streamed = shape.streamed and "stream" not in setup.settings
        # Calls with different frames are never alike.
        self.frame = digest(glimpse.route, shape.model, shape.api, streamed, bool(text), [*self.settings])
        self.whole = digest(self.frame, self.settings, digests)

    def pieces(self) -> frozenset[int]:
        """Of each setting, each sentence and each joint between two, so that a word added anywhere breaks a piece."""
        settings = [crc32(value, crc32(name.encode())) for name, value in self.settings.items()]
        return frozenset(settings).union(map(xor, (0, *self._lasts), (*self._firsts, 0)), *self._inner)


def _settings(written: dict[str, bytes]) -> dict[str, bytes]:
    """Whatever their order and spacing were."""
    settings = {}
    for name, raw in written.items():
        value = parse(raw)
        members = value.items() if name in NESTED and isinstance(value, dict) else [("", value)]
        for member, item in members:
            try:
                if member != "seed":
                    settings[f"{name}.{member}"] = raw if value is None else msgspec.json.encode(item, order="sorted")
            except BAD_JSON:
                settings[name] = raw
    return dict(sorted(settings.items()))


def _text(value: Any, depth: int = 0) -> str:
    """Of a string, or of blocks and parts in any dialect."""
    if isinstance(value, dict):
        value = [value.get("text"), value.get("parts")]
    if isinstance(value, list) and depth < 4:
        return "\n".join(filter(None, (_text(item, depth + 1) for item in value)))
    return value if isinstance(value, str) else ""
