"""Finding out how an endpoint wants the built-in probes put. That is done once, and kept with the baseline."""

from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from probes.results import Result
from probes.suites.model import Probe
from shadow.dialects import ProbeApi
from shadow.outcomes import ANSWERED, Outcome

ROOMS = (4096, 16384)
TRIES = 3
# Hard enough that a model which reasons only when it must, does.
PUZZLE = Probe(
    id="reasoning", prompt="What is the remainder of 7**23 divided by 19? Reply with the number only.", max_tokens=16
)
# Open enough that two samples agree only at temperature 0.
LOTTERY = Probe(id="sampling", prompt="List five random nouns, with no other words.", max_tokens=16, logprobs=True)


class Adaptation(msgspec.Struct, frozen=True):
    cap_name: str | None = None
    room: int = 0  # added to every cap, for hidden reasoning
    greedy: bool = False  # temperature 0 is accepted, and has its effect
    logprobs: bool = False

    def __str__(self) -> str:
        parts = ["temperature 0" if self.greedy else "sampled", "logprobs" if self.logprobs else "no logprobs"]
        return ", ".join(parts + [f"{self.room} tokens of room for reasoning"] * bool(self.room))


class UnansweredError(Exception):
    """Nothing can be concluded yet."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"a trial call got no answer: {', '.join(filter(None, (result.outcome, result.note)))}")


Ask = Callable[[Probe, Adaptation], Result]


def discover(api: ProbeApi, ask: Ask) -> Adaptation:
    found, result = _plainest(api, ask)
    for room in ROOMS:
        starved = result.outcome is Outcome.REASONING_EXHAUSTED or (
            result.outcome is Outcome.TRUNCATED and not result.text
        )
        if not (starved or (result.reasoning_tokens and not found.room)):
            break
        roomier = _optional(ask, PUZZLE, replace(found, room=room))
        if roomier is None:
            break
        found, result = replace(found, room=room), roomier
    found = replace(found, greedy=_repeats(ask, replace(found, greedy=True)))
    offered = _optional(ask, LOTTERY, replace(found, logprobs=True)) if api.offers_logprobs else None
    return replace(found, logprobs=bool(offered and offered.top_logprobs))


def _plainest(api: ProbeApi, ask: Ask) -> tuple[Adaptation, Result]:
    for cap_name in api.cap_names:
        result = _insist(ask, PUZZLE, Adaptation(cap_name))
        if _answered(result):
            return Adaptation(cap_name), result
        if result.outcome is not Outcome.BAD_REQUEST:
            break
    raise UnansweredError(result)


def _repeats(ask: Ask, adaptation: Adaptation) -> bool:
    """Some endpoints accept a temperature and ignore it; and even at 0, not every pair of answers agrees."""
    seen = set()
    for _ in range(4):
        result = _optional(ask, LOTTERY, adaptation)
        if result is None:
            return False
        if result.text in seen:
            return True
        seen.add(result.text)
    return False


def _optional(ask: Ask, probe: Probe, adaptation: Adaptation) -> Result | None:
    """None if the endpoint rejects the setting, which some do with a 500."""
    result = _insist(ask, probe, adaptation)
    if _answered(result):
        return result
    if result.outcome is Outcome.SERVER_ERROR:
        plain = _insist(ask, PUZZLE, Adaptation(adaptation.cap_name))
        if not _answered(plain):
            raise UnansweredError(plain)
        result = ask(probe, adaptation)  # an outage may have just ended
    if result.outcome in (Outcome.BAD_REQUEST, Outcome.SERVER_ERROR):
        return None
    if not _answered(result):
        raise UnansweredError(result)
    return result


def _insist(ask: Ask, probe: Probe, adaptation: Adaptation) -> Result:
    for _ in range(TRIES):
        result = ask(probe, adaptation)
        if _answered(result) or result.outcome in (None, Outcome.BAD_REQUEST, Outcome.AUTH_ERROR, Outcome.TIMEOUT):
            break
    return result


def _answered(result: Result) -> bool:
    return result.outcome in ANSWERED and result.outcome is not Outcome.SCHEMA_CHANGED
