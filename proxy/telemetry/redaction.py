"""Making the names that callers and providers write safe for a label and a log: short, printable and with no key."""

import re

from probes.words import one_line
from shadow.classify.names import REDACTED
from shadow.exchange import Exchange
from shadow.reading import Shape

MAX_LENGTH = 200
MAX_REMEMBERED = 2000

KEY_HEADERS = {b"authorization", b"api-key", b"x-api-key", b"x-goog-api-key", b"x-amz-security-token"}
KEY_IN_QUERY = re.compile(rb"[?&](?:api[-_]?)?key=([^&]+)")
SHORTEST_KEY = 12  # local servers are given placeholders such as "ollama", which may well be in a model's name
SECRET = re.compile(
    r"""
    (?<![A-Za-z0-9]) (?<!/snapshots/) (?<!\.ft-) (?<!sha256[-:])   # where a hash tells one model from another
    (?: (?: [cp]?sk[-_] | gsk_ | (?: xai- | pplx- | hf_ | r8_ | fw_ ) (?=[A-Za-z0-9]{12}) | nvapi- | tgp_ | gh[pousr]_
          | github_pat_ | AIza | AQ\. | ya29\. | eyJ | AKIA | ASIA | ABSK | bedrock-api-key- | [Bb]earer\s
        ) \S{8,}                                    # a key with its issuer's prefix
      | (?=[A-Za-z]*\d) [A-Za-z0-9]{24}\S*          # a key with none: no word of a name is so long
      | [A-Za-z0-9]{32}\S*
    )
    """,
    re.VERBOSE,
)


class Redactor:
    """Remembers the names that it has seen, since nearly every call repeats one. Threads may share it."""

    def __init__(self) -> None:
        self._safe: dict[str | None, str | None] = {None: None}

    def redact(self, shape: Shape, exchange: Exchange) -> None:
        safe = self._safe
        try:
            names = safe[shape.model], safe[shape.served_model], safe[shape.finish_reason]
        except KeyError:
            names = (
                self._learn(shape.model, exchange),
                self._learn(shape.served_model, exchange),
                self._learn(shape.finish_reason, exchange),
            )
        shape.model, shape.served_model, shape.finish_reason = names

    def _learn(self, name: str | None, exchange: Exchange) -> str | None:
        if name is None:
            return None
        if (known := self._safe.get(name)) is not None:
            return known
        text = name[: 2 * MAX_LENGTH]  # with room for a key that begins before the cut
        for key in _keys(exchange):
            text = text.replace(key[:MAX_LENGTH], REDACTED)
        text = one_line(SECRET.sub(REDACTED, text))[:MAX_LENGTH]
        if len(self._safe) > MAX_REMEMBERED:
            self._safe = {None: None}
        if len(name) <= MAX_LENGTH:
            self._safe[name] = text
        return text


def _keys(exchange: Exchange) -> list[str]:
    """The call's own credentials, whatever they look like."""
    keys = [value.rpartition(b" ")[2] for name, value in exchange.request_headers if name.lower() in KEY_HEADERS]
    keys += KEY_IN_QUERY.findall(exchange.target)
    return [key.decode("latin-1") for key in keys if len(key) >= SHORTEST_KEY]
