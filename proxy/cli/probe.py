"""`sidecanary probe` and `sidecanary status`."""

import json
import time
from collections.abc import Collection
from typing import TYPE_CHECKING, NoReturn

import typer

from proxy.cli.common import (
    ConfigOption,
    JsonOption,
    StoreOption,
    TargetOption,
    monitored,
    need_config_for_targets,
    opened,
)

if TYPE_CHECKING:
    from probes.runner.door import Door
    from probes.runner.monitor import Monitor
    from probes.store.interface import Store
    from proxy.config import Config


def probe(
    config: ConfigOption = None, target: TargetOption = None, store: StoreOption = None, as_json: JsonOption = False
) -> None:
    """Run one round now, and print the verdict."""
    from probes.runner.rounds import run_round
    from proxy.cli.door import for_each

    def one_round(monitor: "Monitor", door: "Door") -> None:
        with monitor.hold() as ledger:
            run_round(monitor, ledger, door, "probe")

    with monitored(config, target, store) as (settings, monitors):
        for_each(settings, monitors, one_round)
        conclude(settings, monitors[0].store, [monitor.subject.name for monitor in monitors], as_json)


def status(
    config: ConfigOption = None, target: TargetOption = None, store: StoreOption = None, as_json: JsonOption = False
) -> None:
    """Print the stored verdicts. Sends nothing."""
    with opened(config, target, store, store_alone=True) as (settings, targets, opened_store):
        need_config_for_targets(config, opened_store)
        conclude(settings, opened_store, [one.name for one in targets], as_json)


def conclude(config: "Config", store: "Store", names: Collection[str], as_json: bool) -> NoReturn:
    """Prints how the named targets stand, and exits with the code for that."""
    from probes.runner.status import exit_code, flag_suspects, read_standing
    from proxy.production import production_json, stored_flows

    now = time.time()
    # All of them are read, since a probe is suspect by what it did on the others.
    everyone = flag_suspects([read_standing(store, config.subject(target), now) for target in config.targets])
    standings = [standing for standing in everyone if standing.subject.name in names]
    for standing in standings:
        if standing.verdict.last_round is None:
            from probes.runner.monitor import Monitor

            Monitor(standing.subject, store)  # raises if its files do not load, which would pass for learning
    production = production_json(config, store, stored_flows(config, store), everyone)
    if as_json:
        print(json.dumps({"targets": [standing.to_json() for standing in standings]} | production, indent=2))
    else:
        from proxy.cli.views import print_mirror, print_standings, print_traffic

        print_standings([standing.to_json() for standing in standings])
        print_traffic(production["traffic"])
        for mirror in production["mirrors"]:
            print_mirror(mirror)
    raise typer.Exit(exit_code(standings))
