"""What the trail records. Times are seconds since the epoch."""

from typing import Literal

import msgspec

from probes.results import Result
from probes.verdict.verdict import Verdict

Trigger = Literal["schedule", "early", "probe", "record", "glance"]  # the last makes a short round


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind"):
    time: float
    version: str  # of the product that wrote it


class Round(Entry, frozen=True, kw_only=True, tag="round"):
    trigger: Trigger
    model: str  # as requested
    suite_hash: str
    results: tuple[Result, ...]
    verdict: Verdict  # after this round
    every: float | None = None  # the seconds between rounds that the config asked for then
    ahead: int = 0  # how many of the first results are from glances, and so older than the rest


class VerdictChange(Entry, frozen=True, kw_only=True, tag="verdict"):
    before: str
    verdict: Verdict


class Decision(Entry, frozen=True, kw_only=True, tag="decision"):
    """A baseline was made or changed."""

    action: Literal["learn", "accept", "revert", "import", "pin", "regrade"]
    by: str
    reason: str
    baselines: dict[str, str | None]  # probe key: the digest of its baseline from now on
    replaced: dict[str, str | None] = {}  # probe key: the digest until now


class Gap(Entry, frozen=True, kw_only=True, tag="gap"):
    """Nothing was measured from `start` until `time`."""

    start: float
    reason: str


class Pruning(Entry, frozen=True, kw_only=True, tag="pruning"):
    """The store dropped `rounds` rounds, each older than `before` and numbered up to `through`."""

    before: float
    through: int
    rounds: int


AnyEntry = Round | VerdictChange | Decision | Gap | Pruning
