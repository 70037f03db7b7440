"""What `trail` and `report` share: choosing the trails and the period."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from probes.errors import InputError
from proxy.cli.common import load_config, narrow

if TYPE_CHECKING:
    from probes.store.interface import Store
    from proxy.config import Config

FromOption = Annotated[str | None, typer.Option("--from", metavar="DATE", help="The first day (UTC), or an ISO time.")]
ToOption = Annotated[
    str | None, typer.Option("--to", metavar="DATE", help="The last day (UTC, included), or an ISO time to stop at.")
]


@contextmanager
def trails(
    config: str | None, target: list[str] | None, store: str | None
) -> "Iterator[tuple[Config, list[str], Store]]":
    """A trail outlives its target's place in the config, and an auditor may have a store with no config at all."""
    from probes.store import open_store

    settings = load_config(config, store, store_alone=True)
    with closing(open_store(settings.store, settings.scope)) as opened_store:
        stored = opened_store.targets()
        if store is not None and not stored:
            raise InputError(f"--store: there is nothing in {settings.store}, in scope {settings.scope!r}")
        known = dict.fromkeys([*(one.name for one in settings.targets), *stored])
        yield settings, narrow(known, target, "the config and store have"), opened_store
