"""Telling the parts of a prompt that vary from call to call from those that the app holds constant.

A user's name takes many values; a feature or a deploy takes few. So among recent distinct prompts, the pieces that
several share are constant, and the rest is a *slot*. Pieces could be put together into words again, so they stay in
memory. Only a template's digest is stored, and the same prompts lead to the same template after a restart.
"""

from array import array
from collections import Counter, deque
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from shadow.traffic.outline import Outline, digest
from shadow.traffic.recent import Recent

POOL = 64  # distinct prompts that fit no template yet
MOST_TEMPLATES = 32
SHARED = 5  # prompts that must hold a piece for it to be constant
TRY_EVERY = 4  # calls
# A slot as small as a name needs few distinct values, once they have had time to show that there are no more.
NAME_SLOT, NAME_VALUES, NAME_CALLS = 6, 8, 48
NARROW_SLOT, NARROW_VALUES = 40, 16
WIDE_VALUES = 8  # in a full pool
# A wide slot would fit a new prompt too. One that comes this often among the latest calls is taken for its own.
REPEATS, LATEST = 4, 16


@dataclass(slots=True)
class Template:
    constants: frozenset[int]
    slot: int | None  # the most pieces besides them; None for any number
    digest: bytes


class Prompt(NamedTuple):
    settings: bytes  # a digest
    pieces: "array[int]"


class Family(NamedTuple):
    """The prompts in the pool that hold all of some pieces."""

    constants: frozenset[int]
    members: dict[bytes, Prompt]

    @property
    def has_closer_kin(self) -> bool:
        """Some of them have more in common, and must get their template first."""
        held = Counter(chain.from_iterable(one.pieces for one in self.members.values()))
        most = max((count for piece, count in held.items() if piece not in self.constants), default=0)
        return most >= max(SHARED - 1, len(self.members) / 4)


class Templates:
    """Of one frame."""

    def __init__(self, frame: bytes) -> None:
        self._frame = frame
        self._templates: Recent[bytes, Template] = Recent(MOST_TEMPLATES)
        self._pool: Recent[bytes, Prompt] = Recent(POOL)  # by the digest of the whole outline
        self._misses = 0
        self._latest: deque[bytes] = deque(maxlen=LATEST)

    def identify(self, outline: Outline) -> bytes:
        """The digest of the template that the call fits, or else of the whole outline."""
        self._latest.append(outline.whole)
        pieces = outline.pieces()
        template = self._match(pieces) or self._learn(outline, pieces)
        if not template:
            return outline.whole
        self._templates.use(template.digest, template)
        its_own = template.slot is None and self._latest.count(outline.whole) >= REPEATS
        return outline.whole if its_own else template.digest

    def forget(self, whole: bytes) -> None:
        """For a prompt that has a reference of its own: a series of deploys is not a slot."""
        self._pool.pop(whole, None)

    def _match(self, pieces: frozenset[int]) -> Template | None:
        holding = (template for template in self._templates.values() if template.constants <= pieces)
        fitting = (one for one in holding if one.slot is None or len(pieces) - len(one.constants) <= one.slot)
        return max(fitting, key=lambda template: len(template.constants), default=None)

    def _learn(self, outline: Outline, pieces: frozenset[int]) -> Template | None:
        self._pool.use(outline.whole, Prompt(digest(outline.settings), array("L", pieces)))
        self._misses += 1
        if self._misses % TRY_EVERY or len(self._pool) < NAME_VALUES:
            return None
        held = Counter(chain.from_iterable(one.pieces for one in self._pool.values()))
        family = self._family(frozenset(piece for piece in pieces if held[piece] >= SHARED))
        if not family.has_closer_kin and (template := self._adopt(family, outline.by_words, any_size=True)):
            return template
        # Several variables with few values each leave no template with enough prompts. Then all of them go in the slot.
        if self._misses > 2 * POOL and len(self._pool) >= NARROW_VALUES:
            family = self._family(frozenset(piece for piece in pieces if 2 * held[piece] >= len(self._pool)))
            return self._adopt(family, outline.by_words, any_size=len(self._pool) == POOL)
        return None

    def _family(self, constants: frozenset[int]) -> Family:
        holding = {whole: one for whole, one in self._pool.items() if constants.issubset(one.pieces)}
        return Family(constants, holding)

    def _adopt(self, family: Family, by_words: bool, any_size: bool) -> Template | None:
        """If it has enough members for a slot of its size. Unless `any_size`, the slot must be like a name's."""
        constants, members = family
        # The largest are left out, in case they are another feature's. If not, they will come back to widen it.
        slot = sorted(len(one.pieces) - len(constants) for one in members.values())[len(members) * 3 // 4]
        like_a_name = by_words and slot <= NAME_SLOT and len({one.settings for one in members.values()}) == 1
        narrow = (like_a_name and len(members) >= NAME_VALUES and self._misses >= NAME_CALLS) or (
            slot <= min(NARROW_SLOT, max(NAME_SLOT, len(constants))) and len(members) >= NARROW_VALUES
        )
        wide = len(self._pool) == POOL and len(members) >= WIDE_VALUES
        if not ((narrow or wide) and (any_size or like_a_name)):
            return None
        for whole in members:
            del self._pool[whole]
        self._misses = 0
        return Template(constants, slot if narrow else None, digest(self._frame, sorted(constants)))
