"""Options and set-up that the commands share. Heavy imports wait for a command, to keep `--help` quick."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from probes.errors import InputError

if TYPE_CHECKING:
    from probes.runner.monitor import Monitor
    from probes.store.interface import Store
    from probes.target import Target
    from proxy.config import Config


def complete_target(context: typer.Context) -> list[str]:
    try:
        return [target.name for target in load_config(context.params.get("config")).targets]
    except InputError:
        return []  # a message would land in the middle of the line being typed


ConfigOption = Annotated[
    str | None, typer.Option("--config", "-c", envvar="SIDECANARY_CONFIG", metavar="FILE", help="The config file.")
]
TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--target", "-t", metavar="NAME", autocompletion=complete_target, help="Only this target; may be repeated."
    ),
]
StoreOption = Annotated[
    str | None, typer.Option("--store", metavar="FOLDER|URL", help="The store, in place of the config's.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def load_config(config: str | None, store: str | None = None, store_alone: bool = False) -> "Config":
    """With `store_alone`, a store needs no config, as after `run --upstream`."""
    from probes.files import validate
    from probes.store.settings import StoreSettings
    from proxy.config import Config, Options, load

    if store_alone and store is not None and not config:
        return Config.model_construct(routes=[], store=validate(store, StoreSettings, "--store"))
    if not config:
        hint = "`sidecanary init` writes one"
        if os.path.exists("sidecanary.yaml"):
            hint = "try --config sidecanary.yaml"
        elif store_alone:
            hint += ", and after `run --upstream`, --store sidecanary-state will do"
        raise InputError(f"no config: give --config FILE or set SIDECANARY_CONFIG; {hint}")
    return load(Options(config=config, store=store))


def is_target(name: str) -> bool:
    """The store keeps traffic and mirrors too, under names that no target can have."""
    return not name.startswith("@")


def need_config_for_targets(config: str | None, store: "Store") -> None:
    """Without a config, a store with a target that pages, or a mistyped one, would pass for one where all is well."""
    if config:
        return
    if not (names := store.targets()):
        raise InputError("--store: nothing is stored there yet; traffic is, once a model has had over ten like calls")
    if any(map(is_target, names)):
        raise InputError("this store holds probed targets, so give --config FILE too; `sidecanary init` writes one")


def narrow(known: Collection[str], wanted: list[str] | None, who_has: str) -> list[str]:
    """The names that --target asks for, or all."""
    for name in wanted or ():
        if name not in known:
            raise InputError(f"no target is named {name!r}; {who_has} {', '.join(known) or 'none'}")
    return list(dict.fromkeys(wanted or known))


@contextmanager
def opened(
    config: str | None, target: list[str] | None, store: str | None, store_alone: bool = False
) -> "Iterator[tuple[Config, list[Target], Store]]":
    from probes.store import open_store

    settings = load_config(config, store, store_alone)
    known = {one.name: one for one in settings.targets}
    targets = [known[name] for name in narrow(known, target, "the config has")]
    with closing(open_store(settings.store, settings.scope)) as opened_store:
        yield settings, targets, opened_store


@contextmanager
def monitored(
    config: str | None, target: list[str] | None, store: str | None
) -> "Iterator[tuple[Config, list[Monitor]]]":
    from probes.runner.monitor import Monitor

    with opened(config, target, store) as (settings, targets, opened_store):
        if not targets:
            raise InputError(f"{config}: has no `targets`, so there is nothing to probe")
        yield settings, [Monitor(settings.subject(one), opened_store) for one in targets]
