"""Verdicts for a person at a terminal, from the same JSON that programs get."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from probes.words import counted, one_line, percent

STYLES = {"stable": "green", "learning": "cyan", "warn": "bold yellow", "page": "bold red", "inconclusive": "magenta"}
LONGEST_EXAMPLE = 200

# Markup is off, so that brackets in an answer or a name stay text.
console = Console(markup=False, emoji=False, highlight=False)


def plain(text: object, style: str = "") -> Text:
    """One line, with no control codes that a model could steer the terminal by."""
    return Text(one_line(str(text)), style)


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain("-" if cell is None else cell) for cell in row))
    console.print(table)


def print_standings(targets: Sequence[Mapping[str, Any]]) -> None:
    if not targets:
        console.print("No targets are configured, so nothing is probed.")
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
                target["last_round"] and _when(target["last_round"]),
            ]
            for target in targets
        ],
    )
    for target in targets:
        if lines := list(_details(target)):
            console.print(Text.assemble("\n", plain(target["name"], "bold"), " (", plain(target["model"]), ")"))
            print_lines(lines)


def print_comparison(comparison: Mapping[str, Any]) -> None:
    first, second = comparison["targets"]
    style = {"same": "green", "different": "bold red"}.get(comparison["verdict"], "magenta")
    console.print(Text.assemble(plain(f"{first} and {second}: "), plain(comparison["verdict"], style)))
    lines = [(2, plain(comparison["summary"])), *_findings(comparison["findings"], f"{first}:", f"{second}:")]
    lines += [(2, plain(notice["summary"], "yellow")) for notice in comparison["notices"]]
    lines += [(2, plain(f"Some probes were not sent: {note}.", "yellow")) for note in comparison["unsent"]]
    if all(comparison["accuracy"]):
        scores = " against ".join(percent(accuracy["answered"]) for accuracy in comparison["accuracy"])
        lines.append((2, plain(f"Accuracy: {scores}.")))
    print_lines([*lines, (2, plain(f"That took {comparison['calls']:,} calls and {comparison['tokens']:,} tokens."))])


def print_lines(lines: Sequence[tuple[int, Text]]) -> None:
    """Wrapped with their indent at a terminal; whole in a pipe, where they may be searched or pasted."""
    for indent, line in lines:
        if console.is_terminal:
            console.print(Padding(line, (0, 0, 0, indent), expand=False))
        else:
            console.print(Text(" " * indent) + line, soft_wrap=True)


def _findings(findings: Sequence[Mapping[str, Any]], before: str, after: str) -> Iterator[tuple[int, Text]]:
    shown: set[str] = set()
    width = max(len(before), len(after)) + 1
    for finding in findings:
        since = f", since {_when(finding['since'])}" if "since" in finding else ""
        what = f" {finding['channel']} ({finding['category']}{since}): {finding['summary']}"
        yield 2, Text.assemble(plain(finding["level"], STYLES[finding["level"]]), plain(what))
        for example in [example for example in finding["examples"] if example["probe"] not in shown][:1]:
            shown.add(example["probe"])
            yield 4, plain(example["probe"], "dim")
            yield 4, Text.assemble(before.ljust(width), plain(_clip(example["before"]), "green"))
            yield 4, Text.assemble(after.ljust(width), plain(_clip(example["after"]), "red"))


def _details(target: Mapping[str, Any]) -> Iterator[tuple[int, Text]]:
    yield from _findings(target["findings"], "before:", "after:")
    for notice in target["notices"]:
        yield 2, plain(notice["summary"], "yellow")
    if failures := [
        f"{count} {outcome}" for outcome, count in target["outcomes"].items() if outcome not in ("ok", "truncated")
    ]:
        yield 2, plain(f"In the last round: {', '.join(failures)}.")
    if learning := target["baselines"]["learning"]:
        to_go = f"{counted(learning, 'probe')}, {counted(target['baselines']['rounds_to_go'], 'round')} to go"
        yield 2, plain(f"Learning: {to_go}. `sidecanary baseline record` runs them now.")
    elif target["verdict"] == "learning":
        yield 2, plain("No baseline yet. `sidecanary baseline record` learns one now.")
    if target["findings"]:
        yield (
            2,
            plain(f"If this is expected: sidecanary baseline accept --target {target['name']} --by WHO --reason WHY"),
        )


def _answered(outcomes: Mapping[str, int]) -> str | None:
    from shadow.outcomes import Outcome, Tier

    heard = sum(outcomes.get(outcome, 0) for outcome in Outcome if outcome.tier in (Tier.ANSWER, Tier.SHAPE))
    return f"{heard}/{sum(outcomes.values())}" if outcomes else None


def _when(time: str) -> str:
    return time[:16].replace("T", " ")


def _clip(text: str) -> str:
    return text if len(text) <= LONGEST_EXAMPLE else text[:LONGEST_EXAMPLE] + "…"


@contextmanager
def rounds_progress() -> Iterator[Callable[[str], Callable[[int, int], None]]]:
    """Gives a bar for each name, on a terminal only."""
    from rich.progress import MofNCompleteColumn, Progress

    stderr = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    ) as bars:

        def bar(name: str) -> Callable[[int, int], None]:
            task = bars.add_task(name, total=None)
            return lambda done, total: bars.update(task, completed=done, total=total)

        yield bar
