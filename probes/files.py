"""Reads a user's file into a model, or says in one line where and why it cannot: `file:line: place: cause`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from probes.errors import InputError
from probes.fields import Place, PlacedError
from probes.words import one_line
from probes.yaml_tree import LineError, parse_yaml

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 16 * 2**20

# Our own messages echo keys but no values. A key may still be a pasted secret, and other validators may echo anything.
SECRET = re.compile(
    r"""(?<=://)[^\s'"]*(?=@)                                   # a URL's user and password
      | \b(?:sk|pk|gsk|hf|xai|pplx)[-_][\w-]{6,}                # providers' prefixes
      | (?<![\w+=])(?=[\w+=]*\d)(?=[\w+=]*[A-Z])[\w+=]{20,}     # a long run that no person would type
      | \b[0-9a-f]{32,}""",
    re.VERBOSE,
)
WANTED = {
    "string": "text",
    "path": "a path",
    "int": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "bool": "true or false",
    "list": "a list",
    "tuple": "a list",
    "dict": "a mapping of keys to values",
    "model": "a mapping of keys to values",
}


def load_yaml(path: Path, model: type[M]) -> M:
    try:
        data, lines = parse_yaml(read_text(path))
    except LineError as error:
        raise mistake(str(path), error.line, error.place, str(error)) from None
    return validate(data, model, str(path), lines, path.absolute().parent)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise mistake(str(path), None, (), f"the file is larger than {MAX_BYTES >> 20} MiB")
        text = raw.decode("utf-8-sig")
    except OSError as error:
        raise mistake(str(path), None, (), f"cannot read the file: {str(error.strerror).lower()}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise mistake(str(path), line, (), "not UTF-8; save the file as UTF-8") from None
    if not text.strip():
        raise mistake(str(path), None, (), "the file is empty")
    if text.startswith("```"):
        raise mistake(str(path), 1, (), "a Markdown fence; remove it, and the one that closes it")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def validate(
    data: Any, model: type[M], source: str, lines: Mapping[Place, int] | None = None, folder: Path | None = None
) -> M:
    """Paths in `data` are relative to `folder`, or else to the working folder."""
    try:
        return model.model_validate(data, context={"folder": folder or Path.cwd()})
    except ValidationError as errors:
        place, cause = explain(errors, data)
        raise mistake(source, line_of(place, lines or {}), place, cause) from None


def validate_flags(data: Any, model: type[M], flags: Mapping[str, str]) -> M:
    """`flags` names, for each key in `data` at whatever depth, the flag that its value came from."""
    try:
        return model.model_validate(data)
    except ValidationError as errors:
        place, cause = explain(errors, data)
        flag = next((flags[step] for step in place if isinstance(step, str) and step in flags), "the flags")
        raise mistake(flag, None, (), cause) from None


def line_of(place: Place, lines: Mapping[Place, int]) -> int | None:
    return next((lines[place[:end]] for end in range(len(place), -1, -1) if place[:end] in lines), None)


def mistake(source: str, line: int | None, place: Place, cause: str) -> InputError:
    steps = (f"[{step}]" if isinstance(step, int) else f".{_masked(step, 60)}" for step in place)
    path = "".join(steps).removeprefix(".")
    detail = (f"{path}: " if path else "") + _masked(cause, 300)
    message = f"{source}:{line}: {detail}" if line else f"{source}: {detail}"
    return InputError(one_line(message))


def _masked(text: str, limit: int) -> str:
    return SECRET.sub("***", text[:2000])[:limit]


def explain(errors: ValidationError, data: Any) -> tuple[Place, str]:
    """The first mistake: its place in `data` as that was written, and its cause."""
    error = errors.errors(include_url=False)[0]
    raised = error.get("ctx", {}).get("error")
    place: Place = ()
    # Pydantic's steps also name union members and the long forms of what was written short. Those are skipped.
    for step in error["loc"] + (raised.place if isinstance(raised, PlacedError) else ()):
        if step in (data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()):
            data = data[step]
            place += (step,)
    if error["type"] == "missing":
        name = error["loc"][-1]
        return place, "needs a value" if place[-1:] == (name,) else f"needs {name!r}"
    return place, str(raised) if raised else _cause(error)


def _cause(error: ErrorDetails) -> str:
    kind, _, problem = error["type"].partition("_")
    if kind in WANTED and problem in ("type", "parsing", "from_float"):
        hint = "; put it in quotes" if kind == "string" and isinstance(error["input"], dict | list) else ""
        return f"must be {WANTED[kind]}{hint}"
    if error["type"].endswith("too_short") and error["ctx"]["min_length"] == 1:
        return "must not be empty"
    return re.sub(r"^\w+ should", "must", error["msg"])
