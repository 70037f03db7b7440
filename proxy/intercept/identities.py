"""Whom the door poses as."""

import logging
import time
from typing import Any

from OpenSSL import SSL

from proxy.intercept.authority import LEAF_LIFE, Authority

log = logging.getLogger(__name__)


class Identities:
    """A certificate for each intercepted host, made when first needed and kept in memory."""

    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._contexts: dict[str, tuple[SSL.Context, float]] = {}  # each with when to renew it
        self._distrusted: set[str] = set()

    def pose_as(self, host: str) -> SSL.Connection:
        if host not in self._contexts or self._contexts[host][1] < time.time():
            self._contexts[host] = self._context(host), time.time() + LEAF_LIFE.total_seconds() / 2
        connection = SSL.Connection(self._contexts[host][0])
        connection.set_accept_state()
        return connection

    def note_distrust(self, host: str) -> None:
        if host not in self._distrusted:
            self._distrusted.add(host)
            log.warning("an app broke off TLS with the door for %s; to trust it, see `sidecanary ca bundle`", host)

    def _context(self, host: str) -> SSL.Context:
        certificate, key = self._authority.issue(host.rstrip("."))
        context = SSL.Context(SSL.TLS_SERVER_METHOD)
        context.set_min_proto_version(SSL.TLS1_2_VERSION)
        context.use_certificate(certificate)
        context.use_privatekey(key)
        for link in self._authority.chain:
            context.add_extra_chain_cert(link)
        context.set_alpn_select_callback(_choose_protocol)
        return context


def _choose_protocol(_: SSL.Connection, offers: list[bytes]) -> Any:
    return next((offer for offer in (b"h2", b"http/1.1") if offer in offers), SSL.NO_OVERLAPPING_PROTOCOLS)
