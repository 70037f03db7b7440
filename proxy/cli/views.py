"""Verdicts for a person at a terminal, from the same JSON that programs get."""

from collections.abc import Mapping, Sequence
from typing import Any

from probes.words import counted, difference_in_words, percent
from proxy.cli.terminal import plain, print_table, say
from shadow.outcomes import ANSWERED

STYLES = {"stable": "green", "learning": "cyan", "warn": "bold yellow", "page": "bold red", "inconclusive": "magenta"}
LONGEST_EXAMPLE = 200

Json = Mapping[str, Any]


def print_standings(targets: Sequence[Json]) -> None:
    if not targets:
        say("No targets are configured, so nothing is probed.")
        return
    print_table(
        ["Target", "Verdict", "Stability", "Accuracy", "Answered", "Tokens", "Last round (UTC)"],
        [
            [
                target["name"],
                plain(target["verdict"], STYLES[target["verdict"]]),
                None if target["stability"] is None else percent(target["stability"]),
                target["accuracy"] and percent(target["accuracy"]["answered"]),
                _answered(target["outcomes"]),
                f"{target['tokens']:,}",
                target["last_round"] and _minute(target["last_round"]),
            ]
            for target in targets
        ],
    )
    for target in targets:
        remarks = _remarks(target)
        if target["findings"] or target["notices"] or remarks:
            say()
            say(plain(target["name"], "bold"), f" ({target['model']})")
            _print_findings(target, "before:", "after:")
            for remark in remarks:
                say(remark, indent=2)


def print_comparison(comparison: Json) -> None:
    first, second = comparison["targets"]
    style = {"same": "green", "different": "bold red"}.get(comparison["verdict"], "magenta")
    say(f"{first} and {second}: ", plain(comparison["verdict"], style))
    say(comparison["summary"], indent=2)
    _print_findings(comparison, f"{first}:", f"{second}:")
    for note in comparison["unsent"]:
        say(plain(f"Some probes were not sent: {note}.", "yellow"), indent=2)
    if all(comparison["accuracy"]):
        scores = " against ".join(percent(accuracy["answered"]) for accuracy in comparison["accuracy"])
        say(f"Accuracy: {scores}.", indent=2)
    say(f"That took {comparison['calls']:,} calls and {comparison['tokens']:,} tokens.", indent=2)


def print_traffic(flows: Sequence[Json]) -> None:
    if not flows:
        return
    say()
    print_table(
        ["Traffic on", "Model", "Verdict", "Groups watched", "Learning", "Drifting"],
        [
            [flow["route"], flow["model"], plain(flow["verdict"], STYLES[flow["verdict"]])]
            + [flow["groups"][state] for state in ("watched", "learning", "drifting")]
            for flow in flows
        ],
    )
    for flow in flows:
        if flow["findings"]:
            say()
            say(plain(f"Traffic to {flow['model']} on {flow['route']}", "bold"))
            say(plain(flow["explanation"], "yellow"), indent=2)
            for finding in flow["findings"]:
                say(f"{finding['signal']} (since {_minute(finding['since'])}): {finding['summary']}", indent=2)
            say(_how_to_accept("--traffic"), indent=2)


def print_mirror(mirror: Json) -> None:
    verdict = f"{mirror['verdict'].replace('_', ' ')}, from {counted(mirror['pairs'], 'pair')}"
    if mirror["failure"]:
        verdict = f"failing, most often with {mirror['failure'].partition('_')[2]}"
    say()
    say(plain(f"Mirror {mirror['name']}", "bold"), f": {verdict}")
    calls = f"calls to {mirror['from_model']}" if mirror["from_model"] else "calls"
    say(f"Copies {calls} on route {mirror['from']} to the model {mirror['model']} on route {mirror['to']}.", indent=2)
    if mirror["measures"]:
        print_table(
            ["Measure", "Pairs", "Candidate", "95% interval", "Differs"],
            [
                [it["measure"], it["pairs"], *difference_in_words(it), "yes" if it["differs"] else ""]
                for it in mirror["measures"]
            ],
        )
    results = ", ".join(f"{count:,} {result}" for result, count in mirror["results"].items()) or "none yet"
    budget = "{spent:,} of {limit:,}".format(**mirror["budget"])
    say(f"Sampled calls: {results}. Tokens today: {budget}.", indent=2)


def _print_findings(verdict: Json, before: str, after: str) -> None:
    """Each with an example that no earlier one showed, and then the notices."""
    shown: set[str] = set()
    width = max(len(before), len(after)) + 1
    for finding in verdict["findings"]:
        since = f", since {_minute(finding['since'])}" if "since" in finding else ""
        what = f" {finding['channel']} ({finding['category']}{since}): {finding['summary']}"
        say(plain(finding["level"], STYLES[finding["level"]]), what, indent=2)
        if example := next((it for it in finding["examples"] if it["probe"] not in shown), None):
            shown.add(example["probe"])
            say(plain(example["probe"], "dim"), indent=4)
            say(before.ljust(width), plain(_clip(example["before"]), "green"), indent=4)
            say(after.ljust(width), plain(_clip(example["after"]), "red"), indent=4)
    for notice in verdict["notices"]:
        say(plain(notice["summary"], "yellow"), indent=2)


def _remarks(target: Json) -> list[str]:
    remarks, baselines = [], target["baselines"]
    if failures := [f"{count} {name}" for name, count in target["outcomes"].items() if name not in ("ok", "truncated")]:
        remarks.append(f"In the last round: {', '.join(failures)}.")
    if baselines["learning"]:
        to_go = f"{counted(baselines['learning'], 'probe')}, {counted(baselines['rounds_to_go'], 'round')} to go"
        remarks.append(f"Learning: {to_go}. `sidecanary baseline record` runs them now.")
    elif target["verdict"] == "learning":
        remarks.append("No baseline yet. `sidecanary baseline record` learns one now.")
    if target["findings"]:
        remarks.append(_how_to_accept(f"--target {target['name']}"))
    return remarks


def _how_to_accept(which: str) -> str:
    return f"If this is expected: sidecanary baseline accept {which} --by WHO --reason WHY"


def _answered(outcomes: Mapping[str, int]) -> str | None:
    heard = sum(outcomes.get(outcome, 0) for outcome in ANSWERED)
    return f"{heard}/{sum(outcomes.values())}" if outcomes else None


def _minute(iso_time: str) -> str:
    return iso_time[:16].replace("T", " ")


def _clip(text: str) -> str:
    return text if len(text) <= LONGEST_EXAMPLE else text[:LONGEST_EXAMPLE] + "…"
