"""Field types that the config and the suites share.

A file never decides a value's type; the field does. Every scalar arrives as the text that was written, so a `str`
field keeps `no`, `007` and `1.10`, while pydantic reads numbers and booleans from it. Only free-form `Json` has no type
to go by: there, unquoted text that spells a JSON number, boolean or null is one.
"""

import difflib
import functools
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

BUILTIN = "builtin:"  # before the name of a suite that ships with the product
UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
SIZES = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
NULLS = frozenset({"", "~", "null", "Null", "NULL"})
BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]{0,99})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value


class Unquoted(str):
    """A scalar that was written without quotes, and so may stand for a number, a boolean or null."""

    __slots__ = ()

    def typed(self) -> str | float | None:
        if self in NULLS:
            return None
        if INTEGER.fullmatch(self):
            return int(self)
        return float(self) if DECIMAL.fullmatch(self) else BOOLEANS.get(self, str(self))


class CutShort(Unquoted):
    """Followed by what YAML takes for a comment and a writer may not, as in `Where is order #12?`."""

    __slots__ = ()


class PlacedError(ValueError):
    """Raised by a validator to point at a value inside the one that it was given."""

    def __init__(self, cause: str, *place: str | int) -> None:
        super().__init__(cause)
        self.place: Place = place


def nearest(word: str, known: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(word[:64].lower(), known, n=1, cutoff=0.7)), None)


def unknown(noun: str, word: str, known: Collection[str]) -> str:
    near = nearest(word, known)
    return f"unknown {noun}; " + (f"did you mean {near!r}?" if near else f"choose from {', '.join(sorted(known))}")


class Strict(BaseModel):
    """Unknown keys are errors. A key that is left blank, or an optional one that is null, is not set."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        required = _keys(cls)
        kept = {}
        for key, value in data.items():
            if key not in required:
                raise PlacedError(unknown("key", str(key), required), key)
            if not (isinstance(value, Unquoted) and value in NULLS) or (value and required[key]):
                kept[key] = value
        return kept


@functools.cache
def _keys(model: type[BaseModel]) -> dict[str, bool]:
    return {field.alias or name: field.is_required() for name, field in model.model_fields.items()}


def as_json(value: Any, text_keys: frozenset[str] = frozenset(), text: bool = False) -> Any:
    """`value` with JSON's types. What stands under one of `text_keys` is never made a number or a boolean."""
    if isinstance(value, dict):
        return {key: as_json(item, text_keys, key in text_keys) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item, text_keys, text) for item in value]
    if not isinstance(value, Unquoted):
        return value
    return str(_whole(value)) if text and value not in NULLS else value.typed()


def _whole(value: object) -> object:
    if isinstance(value, CutShort):
        raise ValueError("' #' starts a comment here; put the text in quotes, or a space after the '#'")
    return value


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    part = r"(\d+(?:\.\d+)?) ?(ms|[smhd]) ?"
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    if not re.fullmatch(f"(?:{part})+", value):
        raise ValueError("not a duration such as 30s, 5m, 1h or 1d")
    return sum(float(amount) * UNITS[unit] for amount, unit in re.findall(part, value))


def _bytes(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", value.lower())
    if not match or match[2] not in SIZES:
        raise ValueError("not a size such as 512kB or 64MiB")
    return int(float(match[1]) * SIZES[match[2]])


def _name(value: str) -> str:
    value = unicodedata.normalize("NFC", value)
    letters = "".join("a" if unicodedata.category(char).startswith("M") else char for char in value[:64])
    if not re.fullmatch(r"\w[\w.-]{0,62}", letters):
        raise ValueError("not a name: use up to 63 letters, digits, '_', '.' and '-'")
    return value


def _switch(value: object) -> object:
    value = value.typed() if isinstance(value, Unquoted) else value
    return {} if value is True else None if value is False else value


def resolve(path: Path, info: ValidationInfo) -> Path:
    """Paths are relative to the file that names them, whose folder comes as the validation context."""
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


# Bounds come before a validator, or pydantic cannot put them in a JSON Schema.
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_seconds)]
Bytes = Annotated[int, Field(gt=0), BeforeValidator(_bytes)]
Name = Annotated[str, AfterValidator(_name)]
FilePath = Annotated[Path, AfterValidator(resolve)]
Text = Annotated[str, BeforeValidator(_whole)]  # prose, which a comment must not cut short
Json = Annotated[dict[str, Any], BeforeValidator(lambda value: as_json(value))]
SWITCH = BeforeValidator(_switch)  # for an optional mapping: `true` is its defaults, and `false` is none
AS_LIST = BeforeValidator(lambda value: value if isinstance(value, list) else [value])  # one item needs no brackets
