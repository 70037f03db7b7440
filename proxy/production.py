"""What production's own calls show, as `status`, the API and the report give it."""

import time
from collections.abc import Sequence
from typing import Any

from probes.runner.status import Standing
from probes.store.interface import Store
from probes.traffic.documents import read_index
from probes.traffic.status import Flow, flows_of
from proxy.config import Config


def stored_flows(config: Config, store: Store) -> list[Flow]:
    return flows_of(read_index(store), time.time()) if config.traffic else []


def production_json(
    config: Config, store: Store, flows: Sequence[Flow], standings: Sequence[Standing]
) -> dict[str, list[dict[str, Any]]]:
    return {"traffic": [flow.to_json(standings) for flow in flows], "mirrors": _mirrors(config, store)}


def _mirrors(config: Config, store: Store) -> list[dict[str, Any]]:
    if not config.mirrors:
        return []
    from probes.mirror.record import describe  # it loads every dialect, a tenth of the time of `status`

    return [describe(store, candidate, time.time()) for candidate in config.candidates()]
