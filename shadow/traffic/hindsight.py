"""Finding a change inside a growing reference.

A young reference has a wide error, so the detector may miss a small change, which then joins the reference and hides
itself. So before each lot joins, the lots are cut at every joint, and the later calls are held against the earlier.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from shadow.traffic.checks import Check, signal_of
from shadow.traffic.profile import Profile, Scatter
from shadow.traffic.signals import RATES, SERVED_MODEL, TOOL_CALLS
from shadow.traffic.yardstick import STRANGERS, Yardstick

# How unlikely a difference must be by chance. There are many checks, and each is made at many joints.
ANY_CHECK = 1e-6
# The rates of outcomes and the mix of models have few checks and matter most, so they need less: for any difference,
# for a rise in what was rare, and for a model that was never seen.
FOREMOST, RARE = {*RATES, TOOL_CALLS, SERVED_MODEL}, 0.08
FOREMOST_CHECK, RARE_RISE, NEW_MODEL = 3e-5, 3e-4, 2e-3


class Change(NamedTuple):
    onset: float
    checks: list[Check]


def look_back(lots: Sequence[Profile]) -> Change | None:
    """At the joint where the calls differ most surely."""
    later = [*accumulate(reversed(lots[1:]))][::-1]
    scatter = sum((lot.scatter for lot in lots), Scatter())  # the first lots alone are too few to show clumps
    changes = [
        Change(before.until, checks)
        for before, after in zip(accumulate(lots), later, strict=False)
        if (checks := list(filter(_is_sure, Yardstick(replace(before, scatter=scatter)).checks(after))))
    ]
    return min(changes, key=lambda change: min(check.chance for check in change.checks), default=None)


def _is_sure(check: Check) -> bool:
    return check.past_tolerance and check.chance < _most_chance(check)


def _most_chance(check: Check) -> float:
    if signal_of(check.key) not in FOREMOST:
        return ANY_CHECK
    if check.key == STRANGERS and not check.usual:
        return NEW_MODEL
    return RARE_RISE if check.usual < RARE else FOREMOST_CHECK
