"""`sidecanary baseline accept`, `revert` and `import`: the commands that put a person's decision on the trail."""

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from probes.errors import InputError
from probes.words import one_line
from proxy.cli.common import ConfigOption, StoreOption, TargetOption, monitored, need_config_for_targets, opened

if TYPE_CHECKING:
    from probes.runner.decisions import Acceptance
    from probes.runner.monitor import Monitor


def _own_words(text: str | None) -> str | None:
    pasted = text in ("WHO", "WHY") and sys.stdin.isatty()  # from one of our own hints
    if pasted or (text is not None and not text.strip()):
        raise typer.BadParameter("needs your own words: they go on the trail for good")
    return text


BY = typer.Option("--by", metavar="WHO", callback=_own_words, help="Who decides, for the trail.")
REASON = typer.Option("--reason", metavar="WHY", callback=_own_words, help="Why, for the trail.")
TrafficOption = Annotated[bool, typer.Option("--traffic", help="Only the references of production's traffic.")]


def accept(
    by: Annotated[str, BY],
    reason: Annotated[str, REASON],
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    traffic: TrafficOption = False,
    relearn: Annotated[bool, typer.Option("--relearn", help="Use no stored answer, and adapt anew.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
) -> None:
    """Make today's behaviour the baseline. Of several targets, only those that have drifted, unless named.

    Production's traffic is accepted too where it has drifted; with --target, only that to the target's model.
    """
    from probes.runner import decisions
    from probes.runner.monitor import Monitor
    from probes.traffic import decisions as traffic_decisions
    from proxy.production import stored_flows

    def attempt(monitor: "Monitor", commit: bool) -> "Acceptance":
        with monitor.hold() as ledger:
            acceptance = decisions.accept(monitor, ledger, by, reason, relearn)
            if commit:
                monitor.commit(ledger)
        return acceptance

    with opened(config, target, store, store_alone=True) as (settings, targets, opened_store):
        if not traffic:
            need_config_for_targets(config, opened_store)
        subjects = [settings.subject(one) for one in targets]
        monitors = [] if traffic else [Monitor(subject, opened_store) for subject in subjects]
        flows = [flow for flow in stored_flows(settings, opened_store) if flow.drifting]
        flows = [flow for flow in flows if not target or any(map(flow.is_probed_by, subjects))]
        # The claim is not held while a person thinks, so the work is done twice.
        previews = [(monitor, attempt(monitor, commit=False)) for monitor in monitors]
        if not target and (len(monitors) > 1 or flows):
            previews = [(monitor, preview) for monitor, preview in previews if preview.verdict in ("warn", "page")]
        if not previews and not flows:
            anyway = "No target has drifted. Name one with --target to replace its baseline anyway."
            print(anyway if monitors else "No traffic has drifted.", "Nothing was changed.", sep="\n")
            return
        for monitor, preview in previews:
            print(_preview(monitor.subject.name, preview))
        for flow in flows:
            signals = ", ".join(finding.signal for finding in flow.findings)
            print(
                f"Traffic to {one_line(flow.model)} on {flow.route} ({signals}): its latest calls become the reference."
            )
        if dry_run or (sys.stdin.isatty() and not yes and not typer.confirm("Accept?")):
            print("Nothing was changed.")
            return
        for monitor, _ in previews:
            attempt(monitor, commit=True)
            print(f"{monitor.subject.name}: accepted. `sidecanary baseline revert` undoes it.")
        if flows:
            traffic_decisions.accept(opened_store, [name for flow in flows for name in flow.drifting], by, reason)
            print("Traffic: accepted. `sidecanary baseline revert --traffic` undoes it.")


def _preview(name: str, acceptance: "Acceptance") -> str:
    from probes.runner.status import iso

    rounds = acceptance.rounds
    source = f"the {len(rounds)} rounds since {iso(rounds[0].time)}" if rounds else "no stored answer"
    text = f"{name} ({acceptance.verdict}): the new baseline uses {source}. {acceptance.frozen} probes are ready."
    if acceptance.learning:
        text += (
            f"\n  {acceptance.learning} will be unwatched until they have learned: run `sidecanary baseline record`."
        )
    return text


def revert(
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    by: Annotated[str | None, BY] = None,
    reason: Annotated[str, REASON] = "Reverted.",
    traffic: TrafficOption = False,
) -> None:
    """Undo the latest accept or import."""
    from probes.runner import decisions
    from probes.runner.monitor import Monitor
    from probes.runner.status import iso
    from probes.traffic import decisions as traffic_decisions

    with opened(config, target, store, store_alone=True) as (settings, targets, opened_store):
        if not traffic:
            need_config_for_targets(config, opened_store)
        monitors = [] if traffic else [Monitor(settings.subject(one), opened_store) for one in targets]
        undoable = [monitor for monitor in monitors if target or monitor.look().index.undo]
        if not undoable:
            accepted = traffic_decisions.revert(opened_store, by or _user(), reason)
            print(f"Traffic: reverted the accept of {iso(accepted)}.")
        if not target and len(undoable) > 1:
            raise InputError(f"say which to revert with --target: {', '.join(m.subject.name for m in undoable)}")
        for monitor in undoable:
            with monitor.hold() as ledger:
                undo = decisions.revert(monitor, ledger, by or _user(), reason)
                monitor.commit(ledger)
            now = ledger.status.verdict.verdict
            print(f"{monitor.subject.name}: reverted the {undo.action} of {iso(undo.time)}; the verdict is {now}.")


def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    config: ConfigOption = None,
    target: TargetOption = None,
    store: StoreOption = None,
    by: Annotated[str | None, BY] = None,
    reason: Annotated[str | None, REASON] = None,
) -> None:
    """Replace baselines with those in an exported file."""
    from probes.runner import decisions

    with monitored(config, target, store) as (_, monitors):
        # Every target is checked before any is changed.
        for monitor, (adaptation, baselines) in [(monitor, monitor.read_baselines(file)) for monitor in monitors]:
            with monitor.hold() as ledger:
                decisions.adopt(monitor, ledger, by or _user(), reason or f"From {file.name}.", adaptation, baselines)
                monitor.commit(ledger)
            print(f"{monitor.subject.name}: imported the baselines of {len(baselines)} probes.")


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as in a container that runs under a bare user id
        raise InputError("this user has no name to put on the trail; give --by WHO") from None
