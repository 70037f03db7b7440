"""A name that a caller or a provider wrote, cut to size and without its owner's account."""

import re
from functools import lru_cache
from typing import Any

LONGEST_NAME = 256
REDACTED = "[redacted]"

# An ARN up to its resource's name, and a Vertex resource up to its model or endpoint.
_OWNER = re.compile(
    r"^arn:(?:[^:]*:){4}(?:[^/]*/)?|^/?projects/[^/]*/(?:locations/[^/]*/)?(?:publishers/[^/]*/models/)?"
)
# Anywhere else, as after a gateway's prefix: an AWS account, unless it is a date and time, and a Google Cloud project.
_ACCOUNT = re.compile(r"(?<!\d)(?!20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d(?!:))\d{12}(?!\d)|(?<=projects/)[^/]+")


def name_of(value: Any) -> str | None:
    if type(value) is not str:
        return None
    return _without_account(value if len(value) < LONGEST_NAME else value[: 2 * LONGEST_NAME])


@lru_cache(maxsize=512)
def _without_account(name: str) -> str | None:
    return _ACCOUNT.sub(REDACTED, _OWNER.sub("", name))[:LONGEST_NAME] or None
