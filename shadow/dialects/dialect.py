"""What every dialect provides, and what it fills in."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec

from shadow.outcomes import Outcome
from shadow.wire.payload import Decoder

# For a field that is decoded later, if at all.
ABSENT = msgspec.Raw(b"null")

# What each finish reason means. None is a normal end, as is any that is not listed. OK needs no content.
Finishes = Mapping[str | int, Outcome | None]

# Where an answer lies. Each object on the way to it goes by its `type` if that is listed, or else by the key above it
# ("" at the top). It needs one key of each group, and a group's keys are parted by spaces.
Layout = Mapping[str, tuple[str, ...]]

_MOST_TOKENS = 10**9


class Part(msgspec.Struct, gc=False):
    """Some of a provider's JSON. Fields that are not named are skipped, and those typed Any may hold anything."""


class Event(Part):
    """One event of a stream, or a whole response."""

    error: Any = None


class Form(NamedTuple):
    """A demand for JSON."""

    schema: Any = None


class Ask(Part):
    """A request. `tools` and `format` stay undecoded until there is an answer to hold against them."""

    model: Any = None
    offered: msgspec.Raw = msgspec.field(default=ABSENT, name="tools")

    def tools(self) -> msgspec.Raw:
        return self.offered

    def format(self) -> msgspec.Raw:
        return ABSENT


class Call(msgspec.Struct):
    """A tool call that the client must run."""

    name: str
    arguments: list[str]
    id: Any = None
    checked: bool = True  # False for built-in and free-form tools, which have no schema in the request


class Tokens(msgspec.Struct, gc=False):
    input: int | None = None  # cached included
    output: int | None = None  # reasoning included
    cached: int | None = None
    reasoning: int | None = None


class Reply(msgspec.Struct, gc=False):
    """What a response has said so far, of its first choice."""

    known: bool = False  # some event was in the dialect's form
    garbled: bool = False  # some event could not be read
    model: Any = None
    text: list[str] = []
    last_message: int = 0  # where in `text` the words after the last server-side step begin
    refusal: list[str] = []
    reasoned: bool = False
    other_output: bool = False  # an image, audio, vectors or a server-side tool's work
    foreign: bool = False  # a block of a kind that we do not know, which may be the answer
    calls: list[Call] = []
    open_calls: dict[Any, Call] = {}  # by the index under which a stream adds to them
    finish: Any = None  # raw
    cause: Any = None  # a more exact reason, which is looked up first
    blocked: bool = False  # a filter stepped in, whatever the finish reason
    finished: bool = False  # the model has stopped
    other_choices: dict[int, Any] = {}  # the finish reason of each, once it has one
    closed: bool = False  # the last event has come; true from the start where the response is not a stream
    error: Any = None
    usage: dict[str, Any] = {}

    def has_content(self) -> bool:
        return bool(self.text or self.reasoned or self.calls or self.refusal or self.other_output)

    def say(self, text: Any) -> None:
        if type(text) is str:
            if text:
                self.text.append(text)
        elif text is not None:
            self.garbled = True

    def call(self, name: Any, arguments: str, index: Any = None, checked: bool = True) -> Call:
        call = self.open_calls[index] = Call(name if type(name) is str else "", [arguments], checked=checked)
        self.calls.append(call)
        if not call.name:
            self.garbled |= name not in (None, "")
        return call

    def add_arguments(self, index: Any, arguments: Any) -> None:
        if type(arguments) is not str:
            self.garbled |= arguments is not None
        elif index in self.open_calls:
            self.open_calls[index].arguments.append(arguments)

    def stop(self, finish: Any) -> None:
        if finish:
            self.finish, self.finished = finish, True

    def count(self, usage: Any) -> None:
        """Counts are running totals, so later ones replace earlier ones."""
        if type(usage) is not dict:
            return
        if self.usage:
            self.usage.update({name: value for name, value in usage.items() if value is not None})
        else:
            self.usage = usage


def count(value: Any) -> int | None:
    """A token count, or None for junk. Cohere's are floats."""
    if type(value) is int:
        return value if 0 <= value <= _MOST_TOKENS else None
    return count(int(value)) if type(value) is float and value.is_integer() else None


def total(*values: Any) -> int | None:
    """The sum of the counts that were given; None if none was, or any is junk."""
    result = None
    for value in values:
        if value is not None:
            if (part := count(value)) is None:
                return None
            result = (result or 0) + part
    return result


class Dialect:
    api: ClassVar[str]
    path: ClassVar[str]  # a regex for the end of the decoded path; a group holds the model
    ask: ClassVar[Decoder[Any]] = Decoder(Ask)
    event: ClassVar[Decoder[Any]]
    finishes: ClassVar[Finishes] = {}
    needs_last_event: ClassVar[bool] = True  # False where a healthy stream may just end after its finish reason
    last_payload: ClassVar[bytes | None] = None  # a last event that is not JSON
    layout: ClassVar[Layout] = {}
    asides: ClassVar[frozenset[str]] = frozenset()  # other keys of the layout's objects, whose words are no answer

    def speaker(self, model: str, payloads: Sequence[bytes]) -> "Dialect | None":
        """The dialect that these events are in, for an API that carries others'. None if we know of none."""
        return self

    def read(self, events: Sequence[Any], reply: Reply) -> None:
        """Called with each run of events in turn."""
        raise NotImplementedError

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        raise NotImplementedError

    def amend(self, payloads: Sequence[bytes], headers: Mapping[bytes, bytes], reply: Reply, tokens: Tokens) -> Tokens:
        """Adds what a carrier says around its speaker's events."""
        return tokens

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        """The name and schema of each tool in `Ask.tools`. One without a name stands for tools that we cannot list."""
        return ()

    def form(self, format: Any) -> Form | None:
        """What `Ask.format` demands."""
        return None
