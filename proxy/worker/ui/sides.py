"""Whose doing each way for a call to end is."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from shadow.outcomes import ANSWERED, Outcome, Tier

Side = Literal["them", "us"]

UNSENT = "unsent"  # in place of an outcome, for a probe that was held back
OURS = (Outcome.AUTH_ERROR, Outcome.BAD_REQUEST, Outcome.PROXY_ERROR)
# Of transport failures. A caller that leaves is nobody's.
SIDES: dict[str, Side] = {
    outcome: "us" if outcome in OURS else "them"
    for outcome in Outcome
    if outcome.tier is Tier.TRANSPORT and outcome is not Outcome.CLIENT_CANCELLED
}


def failures(outcomes: Mapping[str, int], side: Side) -> Counter[str]:
    return Counter({outcome: count for outcome, count in outcomes.items() if SIDES.get(outcome) == side})


def answered(outcomes: Mapping[str, int]) -> int:
    return sum(count for outcome, count in outcomes.items() if outcome in ANSWERED)
