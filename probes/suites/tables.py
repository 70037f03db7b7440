"""Suites with one probe a row: CSV, and JSON Lines."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from probes.fields import Place, Unquoted, nearest
from probes.files import MAX_BYTES
from probes.graders.registry import GRADERS
from probes.suites.model import MAX_PROBES, SOURCES, Probe
from probes.yaml_tree import MAX_DEPTH, TOO_DEEP, LineError

Row = tuple[int, dict[str, Any]]  # its line, and its cells by column

SYNONYMS = {
    **dict.fromkeys(("question", "input"), "prompt"),
    **dict.fromkeys(("expected", "answer", "expected_answer", "expected_output"), "equals"),
    **dict.fromkeys(("note", "comment", "comments", "remarks", "description"), "notes"),
    "system_prompt": "system",
}
PARAMS = ("temperature", "top_p", "seed")
NEGATED = ("not_equals", "not_contains", "not_regex")
OPTIONS = ("ignore_case", "tolerance", "timeout")
COLUMNS = {*Probe.model_fields, *GRADERS, *SYNONYMS, *PARAMS, *NEGATED, *OPTIONS, "notes"}
# In CSV, a cell of these that opens with a bracket holds JSON.
STRUCTURED = {*SOURCES[1:], "params", "tools", "json_schema", "expect", "one_of", "length", "tool_call", "not"}
NUMERIC = {*PARAMS, "max_tokens", "number", "tolerance"}
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?P<mark>[,.\s'’])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[,.]\d+)?")
HEADER_ROWS = 20  # how far down the header is looked for

csv.field_size_limit(MAX_BYTES)


def probes_of(rows: Iterable[Row]) -> tuple[dict[str, Any], dict[Place, int]]:
    """The rows as the YAML form of a suite, with the line of each probe."""
    probes: list[dict[str, Any]] = []
    lines: dict[Place, int] = {}
    for line, cells in rows:
        if len(probes) == MAX_PROBES:
            raise LineError(f"more than {MAX_PROBES:,} probes", line)
        lines["probes", len(probes)] = line
        probes.append(_probe(cells, line))
    if not probes:
        raise LineError("no probes under the header", None)
    return {"probes": probes}, lines


def _probe(cells: dict[str, Any], line: int) -> dict[str, Any]:
    probe = {column: cell for column, cell in cells.items() if column in Probe.model_fields}
    if isinstance(probe.get("expect"), str):
        probe["expect"] = {"equals": probe["expect"]}
    if isinstance(probe.get("category"), str):
        probe["category"] = "-".join(probe["category"].split())
    params = {column: _parameter(column, cells[column], line) for column in PARAMS if column in cells}
    if params and isinstance(given := probe.get("params", {}), dict):
        probe["params"] = given | params

    graders = {column: cell for column, cell in cells.items() if column in GRADERS and column not in probe}
    expect = [graders | _options(cells, graders)] if graders else []
    for column in NEGATED:
        if column in cells:
            negated = {column.removeprefix("not_"): cells[column]}
            expect.append({"not": negated | _options(cells, negated)})
    if expect:
        written = probe.get("expect", [])
        probe["expect"] = [*(written if isinstance(written, list) else [written]), *expect]
    return probe


def _parameter(column: str, cell: Any, line: int) -> float:
    """Spreadsheets and pandas save 0 as 0.0, which would be another request, with a baseline to be learned anew."""
    number = Unquoted(cell).typed() if isinstance(cell, str) else None
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise LineError("must be a number", line, (column,))
    return int(number) if number == int(number) else number


def _options(cells: dict[str, Any], graders: Iterable[str]) -> dict[str, Any]:
    """A column is often filled all the way down, so an option counts only in the rows where it applies."""
    return {
        key: cells[key] for name in graders for key in OPTIONS if key in cells and key in GRADERS[name].model_fields
    }


def _column(heading: str) -> str:
    name = re.sub(r"[\s_-]+", "_", heading.strip().lower())
    return "notes" if name.startswith("#") else SYNONYMS.get(name, name)


def _columns(headings: Iterable[str], line: int) -> list[str]:
    columns: list[str] = []
    for heading in headings:
        column = _column(heading)
        if column and column not in COLUMNS:
            near = nearest(column, COLUMNS)
            advice = f"did you mean {near!r}?" if near else "start its heading with '#' to have it skipped"
            raise LineError(f"unknown column; {advice}", line, (heading.strip(),))
        if column not in ("", "notes") and column in columns:
            raise LineError(f"a second column for {column!r}", line, (heading.strip(),))
        columns.append(column)
    return columns


def read_csv(text: str) -> Iterator[Row]:
    header_line, separator, headings = _header(text)
    columns = _columns(headings, header_line)
    for line, row in _records(text, separator):
        if line <= header_line or row == headings:
            continue
        cells = [(column, cell) for column, cell in itertools.zip_longest(columns, row) if cell]
        if not all(column for column, _ in cells):
            raise LineError(f"a cell under no heading; put text that holds {separator!r} in double quotes", line)
        if filled := {column: _cell(column, cell, line) for column, cell in cells if column != "notes"}:
            yield line, filled


def _header(text: str) -> tuple[int, str, list[str]]:
    """The first row that names a column of requests, split by the separator that gives it the most columns."""
    for line, row in enumerate(text.split("\n", HEADER_ROWS)[:HEADER_ROWS], 1):
        splits = [(line, mark, next(csv.reader([row], delimiter=mark, skipinitialspace=True))) for mark in ",;\t|"]
        found = [split for split in splits if any(_column(heading) in SOURCES for heading in split[2])]
        if found:
            line, mark, headings = max(found, key=lambda split: len(split[2]))
            return line, mark, [heading.strip() for heading in headings]
    raise LineError("no header row with a 'prompt' column", 1)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = reader.line_num + 1
    except csv.Error:
        raise LineError('a quote is out of place; quote the whole cell, and write " inside it as ""', line) from None


def _cell(column: str, cell: str, line: int) -> Any:
    if column in STRUCTURED and cell.startswith(("[", "{")):
        return _json(cell, line, (column,))
    if column == "one_of":
        return [value.strip() for value in cell.split("|")]
    return _plain_number(column, cell, line) if column in NUMERIC else cell


def _plain_number(column: str, cell: str, line: int) -> str:
    """As a spreadsheet in any locale writes it: 1,234.5 or 1.234,5 or 1 234,5."""
    if grouped := THOUSANDS.fullmatch(cell):
        mark = grouped["mark"]
        could_be_decimal = mark in ",." and cell.count(",") + cell.count(".") == 1 and column != "max_tokens"
        if not could_be_decimal:
            cell = cell.replace(mark, "")
        elif mark == ",":
            raise LineError("the comma may mark thousands or decimals; leave it out, or use a point", line, (column,))
    return cell.replace(",", ".")


def read_json_lines(text: str) -> Iterator[Row]:
    for line, row in enumerate(text.split("\n"), 1):
        if not row.strip():
            continue
        cells = None if row.strip() == "[" else _json(row, line, ())
        if not isinstance(cells, dict):
            raise LineError("each line must be one JSON object", line)
        # A table that is exported to JSON has null or "" for its empty cells.
        pairs = zip(_columns(cells, line), cells.values(), strict=True)
        yield line, {column: cell for column, cell in pairs if cell != "" and not _is_null(cell)}


def _is_null(cell: Any) -> bool:
    return isinstance(cell, Unquoted) and cell == "null"


def _json(text: str, line: int, place: Place) -> Any:
    """JSON in the form that YAML is read into, where `"expected": 1.10` is still the text 1.10."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise LineError("duplicate key", line, (*place, key))
            found[key] = value
        return found

    def constant(name: str) -> None:
        if name != "NaN":  # which is how pandas writes an empty cell
            raise LineError(f"not valid JSON: {name}", line, place)

    def as_written(value: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise RecursionError
        if isinstance(value, dict):
            return {as_written(key, depth): as_written(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [as_written(item, depth + 1) for item in value]
        if not isinstance(value, str):
            return Unquoted(json.dumps(value))
        value.encode()  # an escape may have left half a character, which could never be sent
        return value

    try:
        value = json.loads(
            text, object_pairs_hook=mapping, parse_int=Unquoted, parse_float=Unquoted, parse_constant=constant
        )
        return as_written(value, 0)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg.lower().removesuffix(' at')} at column {error.colno}"
    except UnicodeEncodeError:
        cause = "not valid JSON: half of a surrogate pair"
    except RecursionError:
        cause = TOO_DEEP
    raise LineError(cause, line, place)


READERS: dict[str, Callable[[str], Iterator[Row]]] = {
    ".csv": read_csv,
    ".tsv": read_csv,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}
