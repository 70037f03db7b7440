"""`sidecanary baseline record`, `show` and `export`."""

import json
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from probes.errors import InputError
from probes.words import counted
from proxy.cli.common import ConfigOption, JsonOption, StoreOption, TargetOption, monitored
from proxy.cli.output import OutputOption, output_to
from proxy.cli.probe import conclude
from proxy.cli.progress import progress_bars

if TYPE_CHECKING:
    from probes.runner.door import Door
    from probes.runner.monitor import Monitor


def record(
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    rounds: Annotated[int | None, typer.Option(min=1, metavar="N", help="[default: as many as are needed]")] = None,
    pause: Annotated[float, typer.Option(min=0, max=86400, metavar="SECONDS", help="Between rounds.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Learn now, for probes that have no baseline. Never overwrites one."""
    from probes.runner import recording
    from proxy.cli.door import for_each

    def learn(monitor: "Monitor", door: "Door") -> str:
        done, counts = recording.record(monitor, door, rounds, pause, bar(monitor.subject.name))
        probes = counts.frozen + counts.learning
        return (
            f"{monitor.subject.name}: ran {counted(done, 'round')}; {counts.frozen} of {probes} probes have a baseline."
        )

    with monitored(config, target, store) as (settings, monitors):
        with progress_bars() as bar:
            lines = for_each(settings, monitors, learn)
        print(*lines, sep="\n", file=sys.stderr if as_json else sys.stdout)
        conclude(settings, monitors[0].store, [monitor.subject.name for monitor in monitors], as_json)


def show(
    config: ConfigOption = None, target: TargetOption = None, store: StoreOption = None, as_json: JsonOption = False
) -> None:
    """List each probe's baseline."""
    from proxy.cli.terminal import plain, print_table, say

    with monitored(config, target, store) as (_, monitors):
        described = [_describe(monitor) for monitor in monitors]
    if as_json:
        print(json.dumps({"targets": described}, indent=2))
        return
    for one in described:
        say(plain(one["name"], "bold"), f" (built-in probes: {one['adaptation']})" if one["adaptation"] else "")
        print_table(
            ["Probe", "State", "Answers", "Distinct", "Correct", "Commonest answer"],
            [
                [p["probe"], p["state"], p["answers"], p["distinct"], p["correct"], (p["commonest"] or "")[:40]]
                for p in one["probes"]
            ],
        )


def _describe(monitor: "Monitor") -> dict[str, Any]:
    from probes.results import Grade

    ledger, probes = monitor.look(), []
    for key, planned in monitor.plan(ledger.index.adaptation).fixed.items():
        kept = ledger.frozen(key) or ledger.learning.get(key)
        results = kept.baseline.results if kept else ()
        texts = Counter(result.text for result in results)
        probes.append(
            {
                "probe": planned.name,
                "state": "frozen" if ledger.frozen(key) else "lost" if ledger.is_lost(key) else "learning",
                "digest": ledger.index.digests.get(key),
                "answers": len(results),
                "distinct": len(texts),
                "correct": sum(result.grade is Grade.CORRECT for result in results) if planned.probe.expect else None,
                "commonest": max(texts, key=texts.__getitem__, default=None),
            }
        )
    adaptation = ledger.index.adaptation
    return {"name": monitor.subject.name, "adaptation": adaptation and str(adaptation), "probes": probes}


def export(
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    output: OutputOption = None,
) -> None:
    """Write the frozen baselines as a file for Git. Import it, or pin a target to it."""
    from probes.runner import baseline_file

    packed = {}
    with monitored(config, target, store) as (settings, monitors):
        for monitor in monitors:
            ledger, name = monitor.look(), monitor.subject.name
            frozen = [kept for key in monitor.plan(ledger.index.adaptation).fixed if (kept := ledger.frozen(key))]
            if not frozen:
                raise InputError(f"{name}: has no baseline to export; `sidecanary baseline record` learns one")
            packed[name] = baseline_file.pack(monitor.subject.target, ledger.index.adaptation, frozen)
    with output_to(output, settings.store) as file:
        file.write(baseline_file.write(packed))
