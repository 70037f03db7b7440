"""`sidecanary trail`: verify, export and copy."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from probes.errors import InputError, StoreError
from probes.words import one_line
from proxy.cli.common import ConfigOption, StoreOption, TargetOption, is_target, load_config, narrow
from proxy.cli.evidence import FromOption, ToOption, trails
from proxy.cli.output import OutputOption, output_to
from proxy.cli.progress import progress_bar

if TYPE_CHECKING:
    from probes.store.interface import Store


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


class Noted(NamedTuple):
    """A head that someone kept outside the store."""

    number: int | None
    hash: str


def verify(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A JSON Lines export to check, with no store or config.")
    ] = None,
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    head: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER:HASH", help="A head from the log, which the trail must hold; may be repeated."),
    ] = None,
) -> None:
    """Check every record against the hash chain, and name the first that is altered or missing."""
    noted = [_parse_head(text) for text in head or ()]
    if file and store is not None:
        raise InputError("give an exported file or --store, not both")
    if not (_verify_file(file, target, noted) if file else _verify_store(config, target, store, noted)):
        raise typer.Exit(1)


def export(
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    first: FromOption = None,
    last: ToOption = None,
    format: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Without it: csv for a .csv file, or else jsonl.")
    ] = None,
    output: OutputOption = None,
) -> None:
    """Write the trail as JSON Lines, a line per record, or as CSV, a row per probe result."""
    from probes.store.audit import BrokenTrailError, walk
    from probes.store.export import Link, write_jsonl
    from probes.store.period import Period
    from probes.store.spreadsheet import write_csv

    period = Period.parse(first, last)
    as_csv = format is Format.CSV if format else (output or "").lower().endswith(".csv")
    with trails(config, target, store) as (settings, names, opened_store):

        def links() -> Iterator[Link]:
            for name in names:
                with progress_bar(name, hidden=output in (None, "-") and sys.stdout.isatty()) as progress:
                    for previous, record in walk(opened_store, name, period, progress):
                        # JSON Lines keeps a record that a replica's clock put outside the period, for the chain's sake.
                        if period.holds(record.time) or not as_csv:
                            yield name, previous, record

        try:
            # Without the byte order mark, Excel reads a file in the machine's legacy encoding.
            with output_to(output, settings.store, "utf-8-sig" if as_csv else "utf-8") as out:
                (write_csv if as_csv else write_jsonl)(links(), out)
        except BrokenTrailError as error:
            typer.echo(f"FAILED {error}. The export stopped; --from and --to can go round the damage.", err=True)
            raise typer.Exit(1) from None


def copy(
    destination: Annotated[str | None, typer.Argument(metavar="FOLDER|URL", help="The store to copy to.")] = None,
    to_config: Annotated[
        str | None, typer.Option(metavar="FILE", help="Copy to this config's store and scope instead.")
    ] = None,
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
) -> None:
    """Copy the trails, baselines and spend to another store, SQLite or Redis. Nothing is overwritten."""
    from probes.files import validate
    from probes.store import copy as copying
    from probes.store import open_store
    from probes.store.settings import StoreSettings

    if (destination is None) == (to_config is None):
        raise InputError("give one destination: a folder or URL, or --to-config FILE")
    other = load_config(to_config) if to_config else None
    place = other.store if other else validate(destination, StoreSettings, "the destination")
    with (
        trails(config, target, store) as (settings, chosen, here),
        closing(open_store(place, (other or settings).scope)) as there,
    ):
        if not (names := [name for name in here.targets() if name in chosen]):
            raise InputError(f"the store at {settings.store} holds nothing to copy in scope {settings.scope!r}")
        for name in names:
            copying.check_room(here, there, name)
        if not _verify_trails(here, names):
            typer.echo("Nothing was copied.")
            raise typer.Exit(1)
        for name in names:
            with progress_bar(name) as progress:
                copying.copy(here, there, name, progress)
        typer.echo(f"Copied to {place}:")
        if not _verify_trails(there, names):
            raise typer.Exit(1)


def _verify_store(config: str | None, target: list[str] | None, store: str | None, noted: list[Noted]) -> bool:
    from probes.store.audit import holds

    with trails(config, target, store) as (settings, names, opened_store):
        lengths = {name: opened_store.head(name).number for name in names}
        # Traffic and mirrors have a trail only once someone has decided something.
        sound = _verify_trails(opened_store, [name for name in names if is_target(name) or lengths[name]])
        if sound and not noted and not any(lengths.values()):
            raise StoreError(f"nothing was verified: the store at {settings.store} has no records")
        for head in noted:
            holder = next((name for name in names if holds(opened_store, name, *head)), None)
            sound &= _tell_of_head(head, holder, _why_absent(head, lengths))
    return sound


def _verify_trails(store: "Store", names: list[str]) -> bool:
    from probes.store import audit

    sound = True
    for name in names:
        try:
            with progress_bar(name) as progress:
                verified = audit.verify(store, name, progress)
        except audit.BrokenTrailError as error:
            typer.echo(f"FAILED {error}")
            sound = False
        else:
            typer.echo(f"{name}: {verified}")
    return sound


def _verify_file(file: Path, target: list[str] | None, noted: list[Noted]) -> bool:
    from probes.store.audit_export import read_export

    found = read_export(file, {head.hash for head in noted})
    chosen = [found[name] for name in narrow(found, target, "the file has")]
    for trail in chosen:
        typer.echo(one_line(f"FAILED {trail.fault}" if trail.fault else f"{trail.target}: {trail}"))
    sound = not any(trail.fault for trail in chosen)
    for head in noted:
        holder = next((trail.target for trail in chosen if trail.holds(*head)), None)
        why = f"the file does not hold the head {head.hash}: it was cut short or rewritten, or is of another period"
        sound &= _tell_of_head(head, holder, why)
    return sound


def _parse_head(text: str) -> Noted:
    match = re.fullmatch(r"(?:([0-9]{1,14})[: ]+)?([0-9a-f]{64})", text.strip().lower())
    if not match:
        raise InputError(f"--head: {text!r} is not NUMBER:HASH or HASH, with all 64 hex digits as the log has them")
    return Noted(int(match[1]) if match[1] else None, match[2])


def _tell_of_head(head: Noted, holder: str | None, why_absent: str) -> bool:
    typer.echo(one_line(f"{holder}: holds the given head {head.hash[:12]}" if holder else f"FAILED {why_absent}"))
    return bool(holder)


def _why_absent(head: Noted, lengths: dict[str, int]) -> str:
    if head.number is None or len(lengths) != 1:
        return f"no trail holds the head {head.hash}: one was cut short or rewritten, or the head is another store's"
    ((name, last),) = lengths.items()
    if last < head.number:
        return f"{name}: record {last + 1} is missing; the given head is record {head.number}"
    return f"{name}: record {head.number} is not the given head, so it or an earlier record was rewritten"
