"""`sidecanary run`."""

import json
import os
import sys
from typing import Annotated, Any

import typer

from proxy.cli.common import ConfigOption, StoreOption


def _flag(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def run(
    context: typer.Context,
    config: ConfigOption = None,
    upstream: Annotated[str | None, _flag("URL", "Forward to this provider, with no config file.")] = None,
    probe_model: Annotated[str | None, _flag("NAME", "Also probe this model hourly, by OpenAI's chat API.")] = None,
    api_key_env: Annotated[str | None, _flag("VARIABLE", "Where those probes find their key.")] = None,
    listen: Annotated[str | None, _flag("ADDRESS", "The app's base URL. [default: 127.0.0.1:9840]")] = None,
    admin: Annotated[str | None, _flag("ADDRESS", "Metrics and health. [default: 127.0.0.1:9841]")] = None,
    ui: Annotated[str | None, _flag("ADDRESS", "The status page. [default: 127.0.0.1:9842]")] = None,
    store: StoreOption = None,
    call_log: Annotated[str | None, _flag("FILE", "Write a JSON line for each call; - is stdout.")] = None,
) -> None:
    """Run the sidecar."""
    options = dict(context.params)
    if upstream and config == os.environ.get("SIDECANARY_CONFIG"):
        options["config"] = None  # a flag wins over the environment
    # A fresh interpreter under the same process id, so that the relay does not carry the command line's libraries.
    # -P keeps the working folder off the import path: an app may well have a `proxy` of its own.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "proxy.sidecar", json.dumps(options)])
