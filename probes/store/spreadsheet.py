"""A trail as CSV, with a row per probe result."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

import msgspec

from probes.store.entries import Round
from probes.store.export import Link, escaped, iso

OF_RESULT = (
    *("probe", "category", "outcome", "grade", "text", "tool_calls", "note", "served_model"),
    *("input_tokens", "output_tokens", "reasoning_tokens", "calls", "tokens", "seconds", "key"),
)
COLUMNS = (
    *("target", "number", "time", "trigger", "model", "verdict", *OF_RESULT),
    *("tier", "category_distance", "suite_hash", "version", "hash"),
)
FORMULA = re.compile(r"[\t\r\n'#]|[\s\ufeff]*[-=+@－＝＋＠]")
# With a digit, this may be read as a number, a date, a time or a price, in one locale or another: `1e5`, `5. Mai`.
AT_MOST_ONE_WORD = re.compile(r"[\W\d]*+[^\W\d]*+(?:[\W\d年月日]|[ap]m)*+", re.IGNORECASE)
DIGIT = re.compile(r"\d")


def write_csv(links: Iterable[Link], out: TextIO) -> None:
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    for target, _, record in links:
        if record.body is None or not isinstance(entry := record.entry(), Round):
            continue
        verdict = entry.verdict
        first = [*map(_cell, (target, record.number, iso(entry.time), entry.trigger, entry.model, verdict.verdict))]
        last = [_cell(entry.suite_hash), entry.version, _cell(record.hash)]
        for result in entry.results:
            own = [_cell(getattr(result, name)) for name in OF_RESULT]
            tier = result.outcome and result.outcome.tier
            writer.writerow([*first, *own, tier, verdict.distances.get(result.category), *last])


def _cell(value: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe as text. Dropping one undoes this."""
    if isinstance(value, tuple):
        value = msgspec.json.encode(value).decode() if value else None
    if isinstance(value, str):
        return "'" + escaped(value) if _would_be_converted(value) else escaped(value)
    return value


def _would_be_converted(text: str) -> bool:
    if AT_MOST_ONE_WORD.fullmatch(text) and (DIGIT.search(text) or text.strip().lower() in ("true", "false")):
        return True
    return FORMULA.match(text) is not None
