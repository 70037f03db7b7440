"""From an exchange to its shape and its one outcome.

`call.py` opens the exchange, `outcome.py` holds the order of precedence, `errors.py` classes what a provider says went
wrong, `demands.py` holds an answer against the tools and JSON that its request asked for, and `layout.py` tells an
absent answer from one that has moved. Any bytes may be given: nothing here raises.
It is safe to call from several threads.
"""

from collections.abc import Sequence

from shadow.classify import headers
from shadow.classify.call import Opened, open_calls
from shadow.classify.errors import describe
from shadow.classify.outcome import judge
from shadow.classify.refusal import Refusals
from shadow.dialects import ProbeApi, recognise
from shadow.exchange import Exchange
from shadow.outcomes import Outcome, Tier
from shadow.reading import Answer, Reading, ToolCall
from shadow.wire.payload import dig, parse

__all__ = ["may_be_llm_call", "read_answer", "read_call", "read_calls"]

_ID_PATHS = (("id",), ("responseId",), ("message", "id"), ("response", "id"))


def may_be_llm_call(method: bytes, target: bytes) -> bool:
    """If not, the only body worth keeping is that of an error."""
    return recognise(method, target)[0] is not None


def read_calls(exchanges: Sequence[Exchange], refusals: Refusals, max_inflated: int) -> list[tuple[Opened, Outcome]]:
    """Many together cost a quarter less than each alone."""
    return [(call, judge(call, refusals)) for call in open_calls(exchanges, max_inflated)]


def read_call(exchange: Exchange, refusals: Refusals, max_inflated: int) -> Reading:
    [(call, outcome)] = read_calls([exchange], refusals, max_inflated)
    return Reading(outcome, call.shape)


def read_answer(exchange: Exchange, refusals: Refusals, max_inflated: int) -> Answer:
    [(call, outcome)] = read_calls([exchange], refusals, max_inflated)
    reply, api = call.reply, call.dialect if isinstance(call.dialect, ProbeApi) else None
    events = [parse(payload) for payload in call.events.payloads] if call.dialect else []
    ids = (dig(event, *path) for event in events for path in _ID_PATHS)
    return Answer(
        outcome,
        call.shape,
        text=call.text + "".join(reply.refusal),
        tool_calls=tuple(ToolCall(tool.name, "".join(tool.arguments) or "{}") for tool in reply.calls),
        top_logprobs=next(filter(None, map(api.top_logprobs, events)), None) if api else None,
        response_id=next((value for value in ids if value and isinstance(value, str)), None),
        fields=api.fields(events) if api and _whole(call, outcome) else (),
        error=describe(reply.error).message if reply.error else None,
        retry_after=headers.retry_after(call.headers, reply.error),
        replayed=headers.replayed(call.headers),
        body=call.body,
    )


def _whole(call: Opened, outcome: Outcome) -> bool:
    """Errors and blocked prompts have forms of their own, which say nothing of an answer's."""
    return outcome.tier is not Tier.TRANSPORT and outcome is not Outcome.FILTERED and not call.reply.error
