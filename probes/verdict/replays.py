"""Telling a gateway's cached answer from a fresh one."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from probes.results import Result
from probes.verdict.answers import content, digest
from probes.verdict.verdict import Notice


def _stamp(result: Result) -> str:
    return digest((result.response_id, content(result)))


def stamps(results: Sequence[Result]) -> dict[str, str]:
    """What to remember of a round: each probe's response id and answer."""
    return {result.key: _stamp(result) for result in results if result.response_id}


def flag_replays(known: Mapping[str, str], results: Sequence[Result]) -> list[Result]:
    """The results, with `replayed` set where a probe got its previous answer under its previous id.

    Some servers put one id on everything. So an id counts only if it is seen to differ from the other probes'.
    """
    ids = Counter(result.response_id for result in results if result.response_id)
    telling = {each for each, count in ids.items() if count == 1 and len(ids) > 1}
    return [
        replace(result, replayed=True)
        if result.response_id in telling and known.get(result.key) == _stamp(result)
        else result
        for result in results
    ]


def replay_notice(results: Sequence[Result]) -> Notice | None:
    if not (count := sum(result.replayed for result in results)):
        return None
    return Notice(
        "replayed",
        f"{count} of {len(results)} answers came from a cache and say nothing of the model: "
        "turn the gateway's cache off for the probes' key.",
    )
