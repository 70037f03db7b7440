"""The commands, in the order that `--help` lists them."""

from collections.abc import Callable
from typing import Annotated

import typer

from probes.version import VERSION
from proxy.cli import baseline, ca, check, compare, decisions, demo, init, probe, report, run, schema, trail

app = typer.Typer(
    help="Notices when a hosted LLM changes under an unchanged name. Start with `sidecanary demo`.",
    epilog="Exit codes: 0 stable or learning, 1 warn or page, 2 bad usage or config, 3 could not measure.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sidecanary {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _add(group: typer.Typer, *commands: Callable[..., None]) -> None:
    for command in commands:
        group.command(command.__name__.removesuffix("_"))(command)


def _group(name: str, purpose: str) -> typer.Typer:
    group = typer.Typer(name=name, help=purpose, no_args_is_help=True)
    app.add_typer(group)
    return group


_add(app, demo.demo, init.init, run.run, check.check, probe.probe, probe.status)
_add(app, compare.compare, report.report, schema.schema)

baselines = _group("baseline", "Record, accept and move baselines.")
_add(baselines, baseline.record, decisions.accept, decisions.revert, baseline.show, baseline.export, decisions.import_)

trails = _group("trail", "Verify, export or copy the record of rounds and decisions.")
_add(trails, trail.verify, trail.export, trail.copy)

authority = _group("ca", "Trust the HTTPS_PROXY door's certificate authority.")
_add(authority, ca.bundle, ca.cert)
