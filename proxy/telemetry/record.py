"""What the observer hands to its consumers."""

from collections.abc import Callable

import msgspec

from shadow.outcomes import Outcome
from shadow.reading import Shape


class Record(msgspec.Struct, gc=False):
    """One ended call. It holds no prompt, answer or key, so all of it is safe to log."""

    time: float  # when it ended, in Unix seconds
    route: str
    source: str
    status: int | None
    duration_seconds: float
    outcome: Outcome
    shape: Shape


Consumer = Callable[[Record], None]
