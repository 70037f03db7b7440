"""`sidecanary compare`."""

import json
from typing import Annotated

import typer

from probes.errors import InputError
from proxy.cli.common import ConfigOption, JsonOption, StoreOption, complete_target, opened
from proxy.cli.progress import progress_bars

EXIT_CODES = {"same": 0, "different": 1, "inconclusive": 3}


def compare(
    first: Annotated[str, typer.Argument(metavar="TARGET", autocompletion=complete_target)],
    second: Annotated[str, typer.Argument(metavar="OTHER", autocompletion=complete_target)],
    config: ConfigOption = None,
    store: StoreOption = None,
    suite: Annotated[
        list[str] | None, typer.Option(metavar="FILE|builtin:NAME", help="[default: the first target's suites]")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, metavar="N", help="For each target.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Say whether two targets behave as one model. Both get the same probes."""
    import msgspec

    from probes.runner.adaptation import UnansweredError
    from probes.runner.comparison import ask_both
    from probes.runner.monitor import Monitor
    from probes.verdict import compare as comparing
    from proxy.cli.door import own_door
    from proxy.cli.views import print_comparison

    if first == second:
        raise InputError("name two different targets")
    with opened(config, [first, second], store) as (settings, targets, opened_store):
        alike = {"suites": suite or targets[0].suites, "baseline": None}
        monitors = [Monitor(settings.subject(target.model_copy(update=alike)), opened_store) for target in targets]
        with own_door(settings, monitors) as door, progress_bars() as bar:
            try:
                sides = ask_both(monitors, door, rounds, bar("Comparing"))
            except UnansweredError as error:
                typer.echo(f"sidecanary: {error}", err=True)
                raise typer.Exit(EXIT_CODES["inconclusive"]) from None
    results = [result for side in sides for one_round in side for result in one_round]
    comparison = msgspec.to_builtins(comparing.compare(*sides)) | {
        "targets": [first, second],
        "calls": sum(result.calls for result in results),
        "tokens": sum(result.tokens for result in results),
        "unsent": sorted({result.note for result in results if result.outcome is None and result.note}),
    }
    for finding in comparison["findings"]:
        del finding["keys"], finding["since"]
    if as_json:
        print(json.dumps(comparison, indent=2))
    else:
        print_comparison(comparison)
    raise typer.Exit(EXIT_CODES[comparison["verdict"]])
