"""A target, bound to where its calls go."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from probes.target import Target, is_model


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:24]


@dataclass(frozen=True)
class Subject:
    target: Target
    route: str
    url: Callable[[str], str]  # where a path on that route ends up

    @property
    def name(self) -> str:
        return self.target.name

    def asks(self, route: str, model: str) -> bool:
        return self.route == route and is_model(self.target.model, model)

    @cached_property
    def id(self) -> str:
        """Each has a ledger of its own, so pods from before and after a change of model do not undo each other."""
        return digest([self.target.api, self.url(self.target.path or "/v1"), self.target.model])
