"""The order of precedence: transport, then shape in the order of `Outcome`, then an answer, then nothing seen."""

from shadow.classify.call import Opened
from shadow.classify.demands import unmet
from shadow.classify.errors import by_error
from shadow.classify.layout import moved
from shadow.classify.refusal import Refusals
from shadow.dialects import Dialect
from shadow.exchange import Ending
from shadow.outcomes import Outcome, Tier

_BY_ENDING = {
    Ending.CLIENT_LEFT: Outcome.CLIENT_CANCELLED,
    Ending.UPSTREAM_BROKE: Outcome.CUT_OFF,
    Ending.TIMED_OUT: Outcome.TIMEOUT,
    Ending.CONNECT_FAILED: Outcome.CONNECT_ERROR,
    Ending.PROXY_FAILED: Outcome.PROXY_ERROR,
}
_LARGEST_WORK = 1 << 18  # a longer answer without words is media, and not worth a second look


def judge(call: Opened, refusals: Refusals) -> Outcome:
    reply, dialect, status = call.reply, call.dialect, call.exchange.status or 0
    if status >= 400 or reply.error:
        return by_error(status, call.headers, reply.error, call.shape.api)
    broken = _BY_ENDING.get(call.exchange.ending)
    if dialect is None:
        return broken or Outcome.UNOBSERVED

    said = _by_finish(call, dialect)
    if said and said.tier is Tier.TRANSPORT:
        return said
    if broken and not _came_through(call):
        return broken
    if not broken and _stopped_early(call, dialect):
        # A whole stream looks cut if we cannot read the event that says how it finished.
        whole = not call.torn and (reply.closed or reply.garbled)
        return Outcome.SCHEMA_CHANGED if whole and _moved(call, dialect) else Outcome.CUT_OFF
    return _by_content(call, dialect, said, refusals)


def _by_finish(call: Opened, dialect: Dialect) -> Outcome | None:
    if call.reply.blocked:
        return Outcome.FILTERED
    for reason in (call.reply.cause, call.reply.finish):
        if type(reason) in (str, int) and reason in dialect.finishes:
            return dialect.finishes[reason]
    return None


def _finished(call: Opened) -> bool:
    return call.reply.finished and all(call.reply.other_choices.values())


def _came_through(call: Opened) -> bool:
    """Whether the client had its answer before the connection went."""
    if call.exchange.ending is Ending.CLIENT_LEFT:  # it need not wait for the counts
        return _finished(call) or (call.reply.closed and call.reply.known and not call.torn)
    # Short of a stream's last event, a client is still reading and sees the failure.
    return call.reply.closed and call.events.end_of is not None


def _stopped_early(call: Opened, dialect: Dialect) -> bool:
    """Whether a response that ended cleanly as HTTP ended before its API says that it should."""
    reply = call.reply
    # A gateway may tidy a failure away with a bare [DONE]. Snowflake's healthy streams have counts, and no reason.
    if reply.closed and call.events.end_of and (reply.finished or (reply.usage and reply.has_content())):
        return False
    if call.torn:
        return True
    if not reply.known and any(payload.lstrip().startswith(b"{") for payload in call.events.payloads):
        return False  # events that we cannot read may well hold the end
    whole_document = reply.closed and not call.events.end_of
    return not (whole_document or (_finished(call) and not dialect.needs_last_event))


def _by_content(call: Opened, dialect: Dialect, said: Outcome | None, refusals: Refusals) -> Outcome:
    reply, text = call.reply, call.text
    if said is Outcome.FILTERED or said is Outcome.UNOBSERVED:
        return said
    if said is Outcome.REFUSED or any(reply.refusal):
        call.shape.refusal_source = "field"
        return Outcome.REFUSED
    worded = bool(text) and not text.isspace()
    if worded and not reply.calls and refusals.match(text):
        call.shape.refusal_source = "text"
        return Outcome.REFUSED
    readable = reply.known and not reply.garbled
    if said is Outcome.TRUNCATED:
        starved = readable and not worded and not reply.calls and (reply.reasoned or call.shape.reasoning_tokens)
        return Outcome.REASONING_EXHAUSTED if starved and not _unread(call, dialect) else said
    if said is Outcome.MALFORMED_OUTPUT:
        return said
    if not readable:  # so we cannot say that it is malformed or empty
        return Outcome.SCHEMA_CHANGED
    if said is Outcome.OK:
        return said
    if worded or reply.calls:
        if not unmet(call, dialect):
            return Outcome.OK
        return Outcome.SCHEMA_CHANGED if reply.calls and _moved(call, dialect) else Outcome.MALFORMED_OUTPUT
    if _unread(call, dialect):
        call.shape.text_chars = call.shape.tool_calls = None
        return Outcome.SCHEMA_CHANGED
    return Outcome.OK if reply.other_output else Outcome.EMPTY


def _unread(call: Opened, dialect: Dialect) -> bool:
    """Whether a response in which we found no words and no calls may have them all the same."""
    if call.reply.other_output and len(call.body) > _LARGEST_WORK:
        return False
    return call.reply.foreign or _moved(call, dialect)


def _moved(call: Opened, dialect: Dialect) -> bool:
    return bool(dialect.layout) and moved(dialect, call.events.payloads, call.shape.streamed)
