"""Telling the parts of a prompt that vary from call to call from those that the app holds constant.

A user's name takes many values; a feature or a deploy takes few. So among recent distinct prompts, the pieces that
several share are constant, and the rest is a *slot*. Pieces could be put together into words again, so they stay in
memory. Only a template's digest is stored, and the same prompts lead to the same template after a restart.
"""

from array import array
from collections import Counter, deque
from dataclasses import dataclass
from itertools import chain

from shadow.traffic.outline import Outline, digest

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


class Templates:
    """Of one frame."""

    def __init__(self, frame: bytes) -> None:
        self._frame = frame
        self._templates: dict[bytes, Template] = {}  # least recently used first
        self._pool: dict[bytes, tuple[bytes, array[int]]] = {}  # a digest of the settings, and the pieces
        self._misses = 0
        self._latest: deque[bytes] = deque(maxlen=LATEST)

    def identify(self, outline: Outline) -> bytes:
        """The digest of the template that the call fits, or else of the whole outline."""
        self._latest.append(outline.whole)
        pieces = outline.pieces()
        template = self._match(pieces) or self._learn(outline, pieces)
        if not template or (template.slot is None and self._latest.count(outline.whole) >= REPEATS):
            return outline.whole
        self._templates[template.digest] = self._templates.pop(template.digest, template)
        if len(self._templates) > MOST_TEMPLATES:
            del self._templates[next(iter(self._templates))]
        return template.digest

    def forget(self, whole: bytes) -> None:
        """For a prompt that has a reference of its own: a series of deploys is not a slot."""
        self._pool.pop(whole, None)

    def _match(self, pieces: frozenset[int]) -> Template | None:
        holding = (template for template in self._templates.values() if template.constants <= pieces)
        fitting = (one for one in holding if one.slot is None or len(pieces) - len(one.constants) <= one.slot)
        return max(fitting, key=lambda template: len(template.constants), default=None)

    def _learn(self, outline: Outline, pieces: frozenset[int]) -> Template | None:
        self._pool.pop(outline.whole, None)
        self._pool[outline.whole] = digest(outline.settings), array("L", pieces)
        if len(self._pool) > POOL:
            del self._pool[next(iter(self._pool))]
        self._misses += 1
        if self._misses % TRY_EVERY or len(self._pool) < NAME_VALUES:
            return None
        # Several variables with few values each leave no template with enough prompts. Then all of them go in the slot.
        last_resort = len(self._pool) == POOL and self._misses > 2 * POOL
        held = Counter(chain.from_iterable(theirs for _, theirs in self._pool.values()))
        constants = frozenset(piece for piece in pieces if held[piece] >= (POOL // 2 if last_resort else SHARED))
        members = {
            whole: one for whole, one in self._pool.items() if len(constants.intersection(one[1])) == len(constants)
        }
        varying = Counter(piece for _, theirs in members.values() for piece in theirs if piece not in constants)
        if not last_resort and max(varying.values(), default=0) >= max(SHARED - 1, len(members) / 4):
            return None  # some of them have more in common, and must get their template first

        # The largest are left out, in case they are another feature's. If not, they will come back to widen it.
        slot = sorted(len(theirs) - len(constants) for _, theirs in members.values())[len(members) * 3 // 4]
        alike = outline.by_words and len({settings for settings, _ in members.values()}) == 1
        narrow = (alike and slot <= NAME_SLOT and len(members) >= NAME_VALUES and self._misses >= NAME_CALLS) or (
            slot <= min(NARROW_SLOT, max(NAME_SLOT, len(constants))) and len(members) >= NARROW_VALUES
        )
        if not narrow and (len(self._pool) < POOL or len(members) < WIDE_VALUES):
            return None
        for whole in members:
            del self._pool[whole]
        self._misses = 0
        template = Template(constants, slot if narrow else None, digest(self._frame, sorted(constants)))
        self._templates[template.digest] = template
        return template
