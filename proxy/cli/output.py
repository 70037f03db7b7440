"""`--output`: writing a file whole or not at all."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from probes.errors import InputError

if TYPE_CHECKING:
    from probes.store.settings import StoreSettings

OutputOption = Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")]


@contextmanager
def output_to(name: str | None, store: "StoreSettings", encoding: str = "utf-8") -> Iterator[TextIO]:
    """Standard output, or a file that takes the place of the old one only once it is whole."""
    from probes.store.sqlite_file import NAME

    try:
        if name is None or name == "-":
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            yield sys.stdout
            sys.stdout.flush()
            return
        given = Path(name).expanduser()
        path = given.resolve()
        if store.folder and path.parent == store.folder.resolve() and path.name.startswith(NAME):
            raise InputError(f"--output: {name} is the store itself")
        # A pipe or a device cannot be replaced.
        opener = _replacing(path) if given.is_file() or not given.exists() else _directly(given)
        with opener as descriptor, open(descriptor, "w", encoding=encoding, newline="", closefd=False) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {name or 'the output'}: {str(error.strerror).lower()}") from None


@contextmanager
def _directly(path: Path) -> Iterator[int]:
    with path.open("wb") as file:
        yield file.fileno()


@contextmanager
def _replacing(path: Path) -> Iterator[int]:
    draft = path.with_name(f".sidecanary-{os.urandom(6).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file.fileno()
            os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
