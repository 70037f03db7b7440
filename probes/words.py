"""Numbers, times and other people's text, as a reader should see them."""

import time
from collections.abc import Mapping
from typing import Any

DASH = "–"


def printable(text: str) -> str:
    """Spells out control, invisible and direction characters, which would act on a terminal or hide a difference."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def one_line(text: str) -> str:
    """As `printable`, with line breaks spelled out too: for a message, a label or a log."""
    return printable(text).replace("\n", "\\n")


def brief(text: str) -> str:
    """A library's error, cut to fit in a message of ours."""
    return one_line(" ".join(text.split())[:300])


def when(seconds: float | None, precise: bool = False) -> str:
    form = "%Y-%m-%d %H:%M:%S" if precise else "%Y-%m-%d %H:%M"
    return DASH if seconds is None else time.strftime(form, time.gmtime(seconds))


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.1f}".removesuffix(".0") + " s"


def ago(seconds: float) -> str:
    """Another replica's clock may be a little ahead of ours."""
    return "just now" if seconds < 1 else f"{duration(round(seconds))} ago"


def percent(share: float | None) -> str:
    """Never rounds to all or to nothing."""
    if share is None:
        return DASH
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def grouped(number: int) -> str:
    return f"{number:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def difference_in_words(measure: Mapping[str, Any]) -> tuple[str, str]:
    """A mirror's estimate, and its interval."""
    form, unit = {"rate": ("+.1f", " points"), "ratio": ("+.1f", "%"), "disagreement": (".1f", "% disagree")}[
        measure["kind"]
    ]
    estimate, low, high = (format(100 * measure[bound], form) for bound in ("estimate", "low", "high"))
    return estimate + unit, f"{low} to {high}"
