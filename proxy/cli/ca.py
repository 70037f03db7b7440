"""`sidecanary ca`: what an app needs in order to trust the HTTPS_PROXY door."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from probes.errors import InputError
from proxy.cli.common import ConfigOption, load_config

if TYPE_CHECKING:
    from proxy.config import Config
    from proxy.intercept.settings import InterceptSettings


def bundle(
    config: ConfigOption = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")] = Path(
        "sidecanary-bundle.pem"
    ),
    include: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="More CAs that the app trusts; may be repeated.")
    ] = None,
) -> None:
    """Write the public roots and the door's CA to one file, and print the variables to set in the app."""
    loaded, settings = _load(config)
    from proxy.intercept.bundle import variables, write_bundle

    write_bundle(settings, [*(include or ()), *(route.ca_file for route in loaded.routes if route.ca_file)], output)
    for name, value in variables(settings, output).items():
        print(f"export {name}={shlex.quote(value)}")


def cert(config: ConfigOption = None) -> None:
    """Print the CA's certificate alone, for a trust store such as Java's."""
    _, settings = _load(config)
    from proxy.intercept.bundle import ca_pem

    print(ca_pem(settings).decode(), end="")


def _load(path: str | None) -> "tuple[Config, InterceptSettings]":
    from proxy.intercept import require_extra

    require_extra()
    config = load_config(path)
    if config.intercept is None:
        raise InputError(f"{path}: the HTTPS_PROXY door is off; add `intercept: true`")
    return config, config.intercept
