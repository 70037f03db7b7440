"""A target's settings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from probes.fields import AS_LIST, BUILTIN, FilePath, Name, Seconds, resolve
from probes.runner.credentials import Credentials
from probes.verdict.thresholds import Thresholds

Api = Literal["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock-converse", "ollama", "cohere"]


def is_model(configured: str, seen: str | None) -> bool:
    """A config's name for a model may have an account, or "models/", in front of the one that is read from a call."""
    return f"/{configured}".endswith(f"/{seen}")


def _locate(suite: str, info: ValidationInfo) -> str:
    return suite if suite.startswith(BUILTIN) else str(resolve(Path(suite), info))


class Target(Credentials):
    name: Name
    route: str | None = None  # may be left out where there is one route
    api: Api = "openai-chat"
    model: str = Field(min_length=1)
    path: str | None = Field(None, pattern=r"^/[!-~]*$")  # in place of the API's own, as on Azure and Vertex
    suites: Annotated[list[Annotated[str, AfterValidator(_locate)]], AS_LIST] = Field(
        ["builtin:fingerprint", "builtin:skills"], min_length=1
    )
    every: Seconds = 3600
    daily_token_budget: int = Field(200_000, ge=0)
    concurrency: int = Field(4, ge=1, le=64)
    timeout: Seconds | None = None  # for one call
    baseline: FilePath | None = None  # a file from `baseline export`, to which the target is pinned
    thresholds: Thresholds = Thresholds()

    @field_validator("every")
    @classmethod
    def _at_least_a_second(cls, seconds: float) -> float:
        if seconds < 1:
            raise ValueError("must be 1s or more")
        return seconds

    @property
    def call_timeout(self) -> float:
        return self.timeout or min(max(self.every, 60), 300)

    @property
    def rounds_per_day(self) -> float:
        return 86400 / self.every
