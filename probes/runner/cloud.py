"""AWS and Google sign-in, through their makers' libraries, which are loaded only when they are used."""

import functools
import importlib
import json
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from probes.errors import InputError
from probes.fields import FilePath, Strict
from probes.runner.secrets import Signed, read_file
from probes.words import brief

REGION = r"[a-z]{2,4}(?:-[a-z]+)+-\d+"
# These hosts are signed for under their own names. All others of Bedrock's are "bedrock".
OWN_SERVICES = r"\b(?:bedrock-mantle|aws-external-anthropic)(?=\.)"
GOOGLE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
TOKEN_TIMEOUT = 30

# Calls are signed from several threads, and one renewal serves them all.
_aws_lock, _google_lock = threading.Lock(), threading.Lock()
_renewing: dict[str | None, Any] = {}  # by AWS profile


class Aws(Strict):
    region: str | None = Field(None, pattern=f"^{REGION}$")
    profile: str | None = Field(None, min_length=1)
    service: str | None = Field(None, pattern=r"^[a-z0-9-]+$")

    def check(self) -> None:
        with _explained("aws"):
            self._session().get_scoped_config()

    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Signed:
        # A header that is signed must arrive unchanged, so only those that AWS requires are.
        covered = {name: value for name, value in headers.items() if re.match("content-type$|x-amz-", name, re.I)}
        host = urlsplit(url).hostname or ""
        service = self.service or next(iter(re.findall(OWN_SERVICES, host)), "bedrock")
        with _explained("aws"):
            region, keys = self._region(host), self._keys()
            request = _library("botocore.awsrequest", "aws").AWSRequest("POST", url, covered, body)
            _library("botocore.auth", "aws").SigV4Auth(keys, service, region).add_auth(request)
        signature = request.headers["Authorization"].rpartition("=")[2]
        return Signed(
            dict(request.headers), tuple(filter(None, (keys.access_key, keys.secret_key, keys.token, signature)))
        )

    def _session(self) -> Any:
        return _library("botocore.session", "aws").Session(profile=self.profile)

    def _region(self, host: str) -> str:
        in_host = re.search(rf"\.({REGION})\.", host)
        region = (
            self.region
            or (in_host and in_host[1])
            or os.environ.get("AWS_REGION")
            or self._session().get_config_variable("region")
        )
        if not region:
            raise InputError(f"aws: the host {host} names no region: set aws.region")
        return str(region)

    def _keys(self) -> Any:
        with _aws_lock:
            keys = _renewing.get(self.profile) or self._session().get_credentials()
            if keys is None:
                raise InputError("aws: found no credentials in the environment, the shared files or a role")
            # A role's keys renew themselves. Static ones are looked up anew, so that rotating them works.
            if hasattr(keys, "refresh_needed"):
                _renewing[self.profile] = keys
            return keys.get_frozen_credentials()


class Google(Strict):
    file: FilePath | None = None  # a service account's key; without it, the application default credentials

    def check(self) -> None:
        _library("google.auth.transport.requests", "google")
        if self.file:
            self._account()

    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Signed:
        transport = _library("google.auth.transport.requests", "google")
        added: dict[str, str] = {}
        with _google_lock, _explained("google"):
            account = self._account()
            if not account.valid:  # which it stops being a few minutes before it expires
                request = transport.Request()
                bounded: Any = functools.partial(request, timeout=TOKEN_TIMEOUT)
                bounded.session = request.session  # on which the library sets up mutual TLS to a metadata server
                account.refresh(bounded)
            account.apply(added)
            return Signed(added, (account.token,))

    def _account(self) -> Any:
        if not self.file:
            return _default_account()
        try:
            return _service_account(read_file(self.file, "google.file"))
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"google.file: {self.file} is not a service account's JSON key") from None


@functools.cache
def _default_account() -> Any:
    return _library("google.auth", "google").default(scopes=GOOGLE_SCOPES)[0]


@functools.lru_cache(maxsize=64)
def _service_account(key: str) -> Any:
    """Cached by the file's text, so that a token lasts until the key is rotated."""
    accounts = _library("google.oauth2.service_account", "google")
    return accounts.Credentials.from_service_account_info(json.loads(key), scopes=GOOGLE_SCOPES)


def _library(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f'{extra}: needs the {extra} extra: run pip install ".[{extra}]" in a clone') from None


@contextmanager
def _explained(setting: str) -> Iterator[None]:
    """The libraries raise many kinds of error, and each means that this call cannot be signed."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = error.args[0] if error.args and isinstance(error.args[0], str) else error
        raise InputError(f"{setting}: cannot get credentials: {brief(str(cause))}") from None
