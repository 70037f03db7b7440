"""Reaching Redis: one server, a master found by Sentinel, or a cluster."""

import os
import threading
from itertools import pairwise
from typing import Any

from redis import CredentialProvider, Redis, RedisCluster, Sentinel, exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from probes.errors import StoreError
from probes.store.settings import Password, StoreSettings
from probes.words import brief

# A write whose reply was lost may have been made, so nothing is ever sent twice.
NO_RETRY = Retry(NoBackoff(), 0)


class _Login(CredentialProvider):
    """Asked at every connection, so a rotated password needs no restart."""

    def __init__(self, source: Password, username: str | None = None, password: str | None = None) -> None:
        self._source, self._username = source, username
        self.password = password

    def get_credentials(self) -> Any:
        if path := self._source.password_file:
            try:
                self.password = path.read_text("utf-8-sig").rstrip("\r\n")
            except (OSError, UnicodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
                raise StoreError(f"cannot read the store's password_file {path}: {cause}") from None
            if not self.password:
                raise StoreError(f"the store's password_file {path} is empty")
        elif name := self._source.password_env:
            self.password = os.environ.get(name, "").rstrip("\r\n")
            if not self.password:  # the name stays unsaid, in case the password was pasted in its place
                raise StoreError("the variable that the store's password_env names is unset or empty")
        if self._username:
            return self._username, self.password or ""
        return (self.password,) if self.password else ()


class RedisLink:
    def __init__(self, settings: StoreSettings) -> None:
        self._settings = settings
        self._logins = [_Login(settings, settings.server.username, settings.server.password)]
        self._lock = threading.Lock()
        self._sentinels: list[Redis] = []
        self._client: Any = None
        if settings.sentinel:
            self._logins.append(_Login(settings.sentinel, settings.sentinel.username))

    def send(self, *command: Any) -> Any:
        try:
            return self._connected().execute_command(*command)
        except (exceptions.RedisError, exceptions.RedisClusterException, OSError) as error:
            if isinstance(error, exceptions.ReadOnlyError):  # after a failover, the same name leads to the new master
                self.close()
            raise StoreError(f"cannot use the store at {self._settings}: {self._cause(error)}") from None

    def close(self) -> None:
        with self._lock:
            for client in filter(None, [self._client, *self._sentinels]):
                client.close()
            self._client, self._sentinels = None, []

    def _connected(self) -> Any:
        client = self._client or self._connect()  # outside the lock, or callers would queue for a dead cluster
        with self._lock:
            self._client = self._client or client
            return self._client

    def _connect(self) -> Any:
        settings, server = self._settings, self._settings.server
        options: dict[str, Any] = {
            "credential_provider": self._logins[0],
            "max_connections": 1 << 16,  # past its default of 100, a pool fails and does not wait
            "protocol": 2,
            "retry": NO_RETRY,
            "socket_timeout": settings.timeout,
            "socket_connect_timeout": settings.timeout,
            "socket_keepalive": True,
        }
        if server.tls:
            files = {"ssl_ca_certs": settings.ca_file, "ssl_certfile": settings.cert_file}
            files["ssl_keyfile"] = settings.key_file
            for path in filter(None, files.values()):
                if not os.access(path, os.R_OK):
                    raise StoreError(f"cannot read the store's TLS file {path}")
            options |= {"ssl": True, "ssl_check_hostname": True} | {k: str(v) for k, v in files.items() if v}
        if settings.sentinel:
            theirs = options | {"credential_provider": self._logins[1]}
            sentinel: Any = Sentinel(settings.sentinel.addresses, sentinel_kwargs=theirs)
            self._sentinels = sentinel.sentinels
            return sentinel.master_for(settings.sentinel.master, db=server.database, **options)
        client = Redis(server.host, server.port, server.database, **options)
        if not _is_cluster(client):
            return client
        client.close()
        # By default the URL's host is forgotten for the nodes' addresses, and in Kubernetes all of those can change.
        return RedisCluster(
            server.host, server.port, require_full_coverage=False, dynamic_startup_nodes=False, **options
        )

    def _cause(self, error: Exception) -> str:
        if isinstance(error, exceptions.AuthenticationError):
            return "the password is missing or wrong"
        if isinstance(error, exceptions.ReadOnlyError):
            return "it is a read-only replica"
        if isinstance(error, exceptions.TimeoutError):
            return f"no reply within {self._settings.timeout:g} s"
        if isinstance(error, exceptions.OutOfMemoryError):
            return "Redis is out of memory"
        text = str(error)
        if "No master found" in text:  # the rest lists every connection's settings
            if "AuthenticationError" in text:
                return "a sentinel's password is missing or wrong"
            return "no sentinel that could be asked knows a live master of that name"
        if "unknown command" in text:  # the rest quotes the arguments, and may cut a password short
            return text.partition(", with args")[0]
        for login in self._logins:
            if login.password:
                text = text.replace(login.password, "***")
        return brief(text)


def _is_cluster(client: Any) -> bool:
    try:
        hello = client.execute_command("HELLO")  # unlike INFO, no ACL can deny it
    except exceptions.ResponseError:
        return False
    return (b"mode", b"cluster") in pairwise(hello)
