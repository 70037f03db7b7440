"""What the relay keeps of a response for the worker. It holds text, so it lives in memory only."""

import msgspec

from shadow.classify.call import Opened
from shadow.outcomes import Outcome
from shadow.reading import Shape
from shadow.traffic.setups import Setup

LONGEST_TEXT = 4096
LARGEST_EVENTS = 256 * 1024


class Glimpse(msgspec.Struct, array_like=True, gc=False):
    route: str
    time: float
    outcome: Outcome
    shape: Shape
    speaker: str  # the API that the response is in
    answer_size: int  # in bytes, with the tool calls
    text: str  # the answer's beginning
    events: list[bytes]  # the response's first and last payloads; none if they are large
    size: int  # about what those two take in memory
    # These wait until the call is known to be in the sample.
    setup: Setup = Setup({}, [], 0)
    label: str = ""  # the model, as the metrics of calls name it


def glimpse_of(route: str, call: Opened, outcome: Outcome, now: float) -> Glimpse:
    """Every answered call pays for this, sampled or not."""
    payloads, reply, text = call.events.payloads, call.reply, call.text[:LONGEST_TEXT]
    events = [*payloads] if len(payloads) <= 5 else [*payloads[:2], *payloads[-3:]]
    if (size := sum(map(len, events))) > LARGEST_EVENTS:
        events, size = [], 0
    written = "".join(reply.text)
    for tool in reply.calls:
        written += tool.name + "".join(tool.arguments)
    speaker = call.dialect.api if call.dialect else ""
    return Glimpse(route, now, outcome, call.shape, speaker, len(written.encode()), text, events, size + len(text))
