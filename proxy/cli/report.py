"""`sidecanary report`."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from probes.errors import InputError
from proxy.cli.common import ConfigOption, StoreOption, TargetOption, is_target
from proxy.cli.evidence import FromOption, ToOption, trails
from proxy.cli.output import OutputOption, output_to
from proxy.cli.progress import progress_bar

if TYPE_CHECKING:
    from probes.report.view import Report
    from probes.store.interface import Store
    from probes.store.period import Period
    from proxy.config import Config


def report(
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    first: FromOption = None,
    last: ToOption = None,
    output: OutputOption = None,
) -> None:
    """Report on a period, by default the last 30 days. It is text, or with --output one HTML file."""
    from probes.report.build import build_target
    from probes.report.render import render_html, render_text
    from probes.report.view import Report
    from probes.store.period import Period

    if (suffix := Path(output or "").suffix.lower()) in (".pdf", ".docx", ".csv", ".json"):
        raise InputError(f"--output: a report is .html or .txt, not {suffix}; a browser can print the HTML as a PDF")
    period, now = Period.parse(first, last), time.time()
    with trails(config, target, store) as (settings, names, opened_store):
        view, every = Report(settings.scope, now, []), {one.name: one.every for one in settings.targets}
        for name in filter(is_target, names):
            with progress_bar(name) as progress:
                view.targets.append(build_target(opened_store, name, period, now, every.get(name), progress))
        if not target:
            _add_production(view, settings, opened_store, period)
    with output_to(output, settings.store) as out:
        out.write(render_text(view) if output is None or suffix == ".txt" else render_html(view))
    if output not in (None, "-"):
        typer.echo(f"Wrote {output}", err=True)
    if damaged := [it.damage for it in view.targets if it.damage]:
        typer.echo("\n".join(f"FAILED {damage}" for damage in damaged), err=True)
        raise typer.Exit(1)


def _add_production(view: "Report", config: "Config", store: "Store", period: "Period") -> None:
    from probes.report.build import DEFAULT_DAYS
    from probes.runner.status import read_standing
    from probes.store.entries import Decision
    from probes.store.period import DAY
    from probes.traffic import NAME
    from proxy.production import production_json, stored_flows

    flows = stored_flows(config, store)
    probed = config.targets if any(flow.drifting for flow in flows) else ()
    standings = [read_standing(store, config.subject(one), view.made) for one in probed]
    production = production_json(config, store, flows, standings)
    view.traffic, view.mirrors = production["traffic"], production["mirrors"]
    start = period.start if math.isfinite(period.start) else min(period.end, view.made) - DEFAULT_DAYS * DAY
    view.traffic_decisions = [entry for entry in store.entries(NAME, start, period.end) if isinstance(entry, Decision)]
