"""The one outcome that every call gets, and its tier."""

from enum import StrEnum


class Tier(StrEnum):
    TRANSPORT = "transport"  # a fact from outside the model; never counts against it
    SHAPE = "shape"  # the model's or its filter's doing
    ANSWER = "answer"
    NONE = "none"  # we did not look


class Outcome(StrEnum):
    tier: Tier

    def __new__(cls, name: str, tier: Tier = Tier.NONE) -> "Outcome":
        member = str.__new__(cls, name)
        member._value_ = name
        member.tier = tier
        return member

    RATE_LIMITED = "rate_limited", Tier.TRANSPORT
    QUOTA_EXHAUSTED = "quota_exhausted", Tier.TRANSPORT
    AUTH_ERROR = "auth_error", Tier.TRANSPORT
    BAD_REQUEST = "bad_request", Tier.TRANSPORT
    OVERLOADED = "overloaded", Tier.TRANSPORT
    SERVER_ERROR = "server_error", Tier.TRANSPORT
    TIMEOUT = "timeout", Tier.TRANSPORT
    CONNECT_ERROR = "connect_error", Tier.TRANSPORT
    STREAM_ERROR = "stream_error", Tier.TRANSPORT
    CUT_OFF = "cut_off", Tier.TRANSPORT
    CLIENT_CANCELLED = "client_cancelled", Tier.TRANSPORT
    PROXY_ERROR = "proxy_error", Tier.TRANSPORT

    FILTERED = "filtered", Tier.SHAPE
    REFUSED = "refused", Tier.SHAPE
    REASONING_EXHAUSTED = "reasoning_exhausted", Tier.SHAPE
    TRUNCATED = "truncated", Tier.SHAPE
    MALFORMED_OUTPUT = "malformed_output", Tier.SHAPE
    EMPTY = "empty", Tier.SHAPE
    SCHEMA_CHANGED = "schema_changed", Tier.SHAPE

    OK = "ok", Tier.ANSWER
    UNOBSERVED = "unobserved", Tier.NONE


ANSWERED = frozenset(outcome for outcome in Outcome if outcome.tier in (Tier.ANSWER, Tier.SHAPE))  # the model was heard
