"""A system prompt as digests of its sentences, with dates and ids masked.

Most sentences were in the last prompt too, so each is read once and remembered by its hash.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

MOST_SENTENCES = 500  # of one prompt; those in the middle of a longer one count as one
MOST_KNOWN, MOST_KNOWN_PIECES = 4096, 50_000

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\ ?[AaPp][Mm]\b)?"
# Today's date is the same in every call, so only its form can tell it from a deploy.
DATE = re.compile(
    rf"""(?=[\dADFJMNOSTW])(?<![A-Za-z\d])(?:
        \d{{4}}[-/.]\d\d?[-/.]\d\d?(?:T{_TIME})? | \d\d?[-/.]\d\d?[-/.](?:\d\d)?\d\d | \d{{4}}年\d\d?月(?:\d\d?日)?
      | {_DAY}\.?[ -](?:de\ |of\ )?[^\W\d]{{3,10}}[.,]?[ -](?:de\ )?20\d\d
      | {_MONTH}\ {_DAY}\b(?:,?\ \d{{4}})? | {_DAY}\ {_MONTH} | {_MONTH},?\ \d{{4}}
      | (?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b
      | {_TIME}
    )""",
    re.VERBOSE,
)
# A UUID, or a long run of letters and digits. As several words, the first would leave a slot that fits a deploy too.
ID = re.compile(r"[A-Za-z0-9]{8}(?:(?:-[A-Fa-f0-9]{4}){4}[A-Fa-f0-9]{8}|[A-Za-z0-9]{8,})")
WORD = re.compile(r"\w+|[^\w\s]")
FULL_STOP = re.compile(r"\. (?!\d|\w++\.? 20\d\d)")  # not one inside a date


class Sentence(NamedTuple):
    digest: int
    first: int  # of its first two words
    last: int  # of its last word
    pieces: tuple[int, ...]  # of each three words in a row, or else just the digest


class Sentences:
    def __init__(self) -> None:
        self._known: dict[int, Sentence] = {}
        self._pieces = 0

    def of(self, text: str, by_words: bool) -> list[Sentence]:
        parts = list(filter(None, FULL_STOP.sub("\n", text).replace("。", "\n").split("\n")))
        if len(parts) > MOST_SENTENCES:
            half = MOST_SENTENCES // 2
            parts[half:-half] = [" ".join(parts[half:-half])]
        known = self._known.get
        return [known(hash(part) + by_words) or self._read(part, by_words) for part in parts]

    def _read(self, part: str, by_words: bool) -> Sentence:
        text = DATE.sub("0", ID.sub(lambda found: found[0] if found[0].isalpha() else "0", part))
        digest = crc32(text.encode())
        words = WORD.findall(text) if by_words else text.split()
        threes = zip(words, words[1:], [*words[2:], ""], strict=False)
        pieces = tuple(map(_digest, threes)) if by_words else (digest,)
        sentence = Sentence(digest, _digest(["", *words[:2]]), _digest(words[-1:]), pieces)
        if len(self._known) >= MOST_KNOWN or self._pieces >= MOST_KNOWN_PIECES:
            self._known.clear()
            self._pieces = 0
        self._known[hash(part) + by_words] = sentence
        self._pieces += len(pieces)
        return sentence


def _digest(words: Iterable[str]) -> int:
    return crc32(" ".join(words).encode())
