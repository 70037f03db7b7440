"""Loads a suite by its name in a target's settings."""

import re
import unicodedata
from pathlib import Path

from probes.fields import BUILTIN, Place, unknown
from probes.files import line_of, load_yaml, mistake, read_text, validate
from probes.suites.model import Suite
from probes.suites.tables import READERS, probes_of
from probes.yaml_tree import LineError, parse_yaml

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def load_suite(name: str) -> Suite:
    """`name` is "builtin:NAME" or a path."""
    if not name.startswith(BUILTIN):
        return _load_file(Path(name))
    known = {BUILTIN + path.stem: path for path in BUILTIN_FOLDER.glob("*.yaml")}
    if name not in known:
        raise mistake(name, None, (), unknown("suite", name, known))
    return load_yaml(known[name], Suite)


def _load_file(path: Path) -> Suite:
    if path.suffix.lower() in WORKBOOKS:
        raise mistake(str(path), None, (), "a workbook; save the sheet as CSV, in UTF-8")
    reader = READERS.get(path.suffix.lower())
    try:
        text = read_text(path)
        data, lines = probes_of(reader(text)) if reader else parse_yaml(text)
    except LineError as error:
        raise mistake(str(path), error.line, error.place, str(error)) from None
    if isinstance(data, dict):
        data = {"name": _name_of(path)} | data
    suite = validate(data, Suite, str(path), lines, path.absolute().parent)
    if place := _builtin_only(suite):
        raise mistake(str(path), line_of(place, lines), place, "only for built-in suites; use 'params'")
    return suite


def _name_of(path: Path) -> str:
    stem = unicodedata.normalize("NFC", path.stem)  # macOS spells accents in file names the other way
    return re.sub(r"[^\w.-]+", "-", stem).strip(".-")[:63] or "suite"


def _builtin_only(suite: Suite) -> Place:
    for place, probes in suite.pools():
        for index, probe in enumerate(probes):
            if probe.only or probe.logprobs:
                return (*place, index, "only" if probe.only else "logprobs")
    return ()
