"""One module for each provider API: how to know its calls, read its responses and word a probe for it.

A dialect folds a response's events into a `Reply`. An `Ask` is the little that we read of a request, and a `Form` is
what a request demands of the answer. A `ProbeApi` is a dialect in which we can also ask.
"""

import re
from functools import lru_cache
from urllib.parse import unquote

from shadow.dialects.anthropic import Anthropic
from shadow.dialects.bedrock_converse import Converse
from shadow.dialects.bedrock_invoke import Invoke
from shadow.dialects.cohere import Cohere, CohereV1
from shadow.dialects.dialect import Dialect
from shadow.dialects.embeddings import Embeddings
from shadow.dialects.gemini import Gemini
from shadow.dialects.ollama import Ollama
from shadow.dialects.openai_chat import Chat, Completions
from shadow.dialects.openai_responses import Responses
from shadow.dialects.probe_api import ProbeApi

__all__ = ["DIALECTS", "PROBE_APIS", "Dialect", "ProbeApi", "recognise"]

# The first whose path matches is taken.
DIALECTS: tuple[Dialect, ...] = (
    Chat(),
    Completions(),
    Responses(),
    Anthropic(),
    Gemini(),
    Embeddings(),
    Converse(),
    Invoke(),
    Ollama(),
    Cohere(),
    CohereV1(),
)

PROBE_APIS: dict[str, ProbeApi] = {dialect.api: dialect for dialect in DIALECTS if isinstance(dialect, ProbeApi)}

_PATHS = [(re.compile(f"(?:{dialect.path})/?$"), dialect) for dialect in DIALECTS]
_LONGEST_SUFFIX = 512
_QUERY = ord("?")


def recognise(method: bytes, target: bytes) -> tuple[Dialect | None, str | None]:
    """The call's dialect, if it asks a model for something, and the model that its path names."""
    if _QUERY in target or len(target) > _LONGEST_SUFFIX:
        target = target.partition(b"?")[0][-_LONGEST_SUFFIX:]
    return _by_path(target) if method == b"POST" else (None, None)


@lru_cache(maxsize=512)
def _by_path(path: bytes) -> tuple[Dialect | None, str | None]:
    text = unquote(path)
    for pattern, dialect in _PATHS:
        if match := pattern.search(text):
            return dialect, next(filter(None, match.groups()), None)
    return None, None
