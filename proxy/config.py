"""The config file, and the flags that go on top of it."""

import dataclasses
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from probes.errors import InputError
from probes.fields import SWITCH, FilePath, Name, Seconds, Strict
from probes.files import load_yaml, validate_flags
from probes.mirror.settings import Candidate, Mirror
from probes.runner.subject import Subject
from probes.store.settings import StoreSettings
from probes.target import Target
from proxy.address import Address, HostPort
from proxy.intercept import forget_own_proxy
from proxy.intercept.settings import InterceptSettings
from proxy.routes import Route
from proxy.telemetry.settings import ObserveSettings

OVERRIDES = ("listen", "admin", "ui", "store", "call_log")  # the keys that a flag can set on top of a file
FLAGS = {key: "--" + key.replace("_", "-") for key in (*OVERRIDES, "upstream", "api_key_env")}
FLAGS["model"] = "--probe-model"


class Config(Strict):
    listen: Address = HostPort("127.0.0.1", 9840)
    admin: Address = HostPort("127.0.0.1", 9841)
    ui: Address = HostPort("127.0.0.1", 9842)
    store: StoreSettings = Field("./sidecanary-state", validate_default=True)
    scope: Name = "default"
    retention: Seconds | None = None  # how long the trail keeps rounds; for ever without it
    call_log: FilePath | None = None  # a file named "-" is stdout
    drain: Seconds = 25  # within Kubernetes' default grace period of 30 s
    observe: ObserveSettings = ObserveSettings()
    intercept: Annotated[InterceptSettings | None, SWITCH] = None
    routes: list[Route] = Field(min_length=1)
    targets: list[Target] = []
    traffic: bool = True  # watch production's answers for drift
    mirrors: list[Mirror] = []

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        _unique("routes are named", (route.name for route in self.routes))
        _unique("routes have the prefix", (route.prefix for route in self.routes))
        _unique("targets are named", (target.name for target in self.targets))
        for target in self.targets:
            self.route_of(target)
        _unique("mirrors are named", (mirror.name for mirror in self.mirrors))
        self.candidates()
        if self.mirrors and not self.observe.enabled:
            raise ValueError("mirrors need `observe` to be on, since they copy the calls that it reads")
        return self

    def subject(self, target: Target) -> Subject:
        route = self.route_of(target)
        return Subject(target, route.name, route.upstream_url)

    def candidates(self) -> list[Candidate]:
        ends = [(mirror, *self.routes_of(mirror)) for mirror in self.mirrors]
        return [Candidate(mirror, source.name, to.name, to.upstream_url) for mirror, source, to in ends]

    def route_of(self, target: Target) -> Route:
        return self._route(target.route, f"target {target.name!r}", "a route")

    def routes_of(self, mirror: Mirror) -> tuple[Route, Route]:
        """Where its calls come from, and where their copies go."""
        source = self._route(mirror.source, f"mirror {mirror.name!r}", "`from`")
        return source, self._route(mirror.to or source.name, f"mirror {mirror.name!r}", "`to`")

    def _route(self, name: str | None, whose: str, key: str) -> Route:
        matches = [route for route in self.routes if name in (route.name, None)]
        if len(matches) != 1:
            problem = f"names an unknown route {name!r}" if name else f"needs {key}"
            raise ValueError(f"{whose} {problem}; choose from {', '.join(route.name for route in self.routes)}")
        return matches[0]


def _unique(phrase: str, values: Iterable[str]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f"{count} {phrase} {value!r}; each needs its own")


@dataclasses.dataclass(frozen=True)
class Options:
    """The command line, from which the config is loaded and reloaded."""

    config: str | None = None
    upstream: str | None = None
    probe_model: str | None = None
    api_key_env: str | None = None
    listen: str | None = None
    admin: str | None = None
    ui: str | None = None
    store: str | None = None
    call_log: str | None = None

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


def load(options: Options) -> Config:
    overrides = {key: value for key in OVERRIDES if (value := getattr(options, key)) is not None}
    if options.config is None:
        return validate_flags(_from_flags(options) | overrides, Config, FLAGS)
    if options.upstream or options.probe_model or options.api_key_env:
        raise InputError(f"with a config file, set the upstream, model and key in it ({options.config}), not by flags")
    config = load_yaml(Path(options.config), Config)
    if config.intercept:
        forget_own_proxy(config.intercept)
    if not overrides:
        return config
    # Validated apart, because a flag's path is relative to the working folder and not to the file.
    flags = validate_flags(overrides | {"routes": config.routes}, Config, FLAGS)
    return config.model_copy(update={name: getattr(flags, name) for name in overrides})


def _from_flags(options: Options) -> dict[str, Any]:
    if options.upstream is None:
        raise InputError("no config: give --config FILE, set SIDECANARY_CONFIG, or give --upstream URL")
    settings: dict[str, Any] = {"routes": [{"name": "default", "upstream": options.upstream}]}
    if options.probe_model is not None:
        variable = options.api_key_env or _usual_key(options.upstream)
        settings["targets"] = [{"name": "chat", "model": options.probe_model, "api_key_env": variable}]
    return settings


def _usual_key(upstream: str) -> str | None:
    """OpenAI's key goes to OpenAI or to this machine, and to no third party unasked."""
    own = re.match(
        r"https://api\.openai\.com(:443)?(/|$)|https?://(localhost|127\.0\.0\.1|\[::1])(:\d+)?(/|$)", upstream
    )
    return "OPENAI_API_KEY" if own and os.environ.get("OPENAI_API_KEY") else None
