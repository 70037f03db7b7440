"""The HTTPS_PROXY door, which runs inside the relay process.

A connection to a route's host and port is *intercepted*: the door ends its TLS with a certificate signed by the
*authority*, a CA that the app must trust. Any other connection is *tunnelled*: its bytes pass unread. A *bundle* is the
file of CAs that the app trusts: the public roots and the authority.

Every call goes through the *inner* relay, which is the base-URL door's logic, so both doors dial, time out, fail and
observe in one way. It takes over a connection that speaks HTTP/1.1. mitmproxy's layers read HTTP/2, and requests that
name their own origin, in a *session*, from which each call crosses a socket *pair*.
"""

import importlib.util
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from probes.errors import InputError
from proxy.intercept.settings import InterceptSettings
from proxy.routes import Route, parse_url
from proxy.tap import Observer

if TYPE_CHECKING:
    from proxy.intercept.door import InterceptDoor


def require_extra() -> None:
    if importlib.util.find_spec("mitmproxy") is None:
        raise InputError(
            "the HTTPS_PROXY door needs the intercept extra: with Python 3.12 or later, "
            'run pip install ".[intercept]" in a clone of sidecanary'
        )


def forget_own_proxy(settings: InterceptSettings) -> None:
    """The app's HTTPS_PROXY is often the sidecar's too, by way of one shell or one env file. It is no egress proxy."""
    from proxy.relay.egress import is_loopback  # not above, since every command reads these settings

    for name, value in list(os.environ.items()):
        if name.upper() in ("HTTP_PROXY", "HTTPS_PROXY"):
            with suppress(ValueError):  # reported where it is used
                url = parse_url(value.strip() if "://" in value else f"http://{value.strip()}")
                if url.port == settings.listen.port and (is_loopback(url.host) or url.host == settings.listen.host):
                    del os.environ[name]


def open_door(settings: InterceptSettings, routes: Sequence[Route], observer: Observer) -> "InterceptDoor":
    require_extra()
    from proxy.intercept.door import InterceptDoor

    return InterceptDoor(settings, routes, observer)
