"""Whom we trust as an upstream, and what we show it."""

import os
import ssl
from contextlib import suppress
from functools import cache

import certifi

from proxy.routes import Route


def _new_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # verifies the chain and the host name
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # a private CA is often an intermediate
    context.options |= ssl.OP_NO_RENEGOTIATION
    context.set_alpn_protocols(["http/1.1"])
    return context


def _trust_defaults(context: ssl.SSLContext) -> None:
    if path := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(path, os.environ.get("SSL_CERT_DIR") or None)
        except OSError:
            raise ValueError(f"SSL_CERT_FILE {path} is not a readable file of PEM certificates") from None
        return
    context.set_default_verify_paths()
    if not context.cert_store_stats()["x509_ca"] and not os.environ.get("SSL_CERT_DIR"):
        context.load_verify_locations(certifi.where())  # an image with no bundle of its own


def default_context() -> ssl.SSLContext:
    return _shared_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _shared_context(*_environment: str | None) -> ssl.SSLContext:
    """Loading a bundle takes tens of milliseconds and a megabyte, so routes share one."""
    context = _new_context()
    _trust_defaults(context)
    return context


class Trust:
    """A route's TLS context. Its files are read again once they change, since certificates rotate in place."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._files = [path for path in (route.ca_file, route.client_cert_file, route.client_key_file) if path]
        self._context = self._load() if self._files else default_context()
        self._loaded = self._versions()

    def context(self) -> ssl.SSLContext:
        with suppress(OSError, ValueError):  # caught half-written: the last good one serves
            if (versions := self._versions()) != self._loaded:
                self._loaded = versions
                self._context = self._load()
        return self._context

    def _versions(self) -> list[tuple[int, int, int]]:
        return [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, self._files)]

    def _load(self) -> ssl.SSLContext:
        context = _new_context()
        self._route.load_tls_files(context)
        if not self._route.ca_file:
            _trust_defaults(context)
        return context
