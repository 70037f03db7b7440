"""Classing an error by its status, its codes and, where a provider gives nothing better, its words."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from shadow.outcomes import Outcome, Tier
from shadow.wire.payload import as_text, dig, listed

_LONGEST_MESSAGE = 2000
# From here on a validation error quotes the request, whose prompt may hold any words.
_ECHO = re.compile(r"[\"']input[\"']: ?|input_value=")

# Any other 4xx is a bad request, and any other 5xx a server error.
BY_STATUS = {
    401: Outcome.AUTH_ERROR,
    402: Outcome.QUOTA_EXHAUSTED,
    403: Outcome.AUTH_ERROR,
    407: Outcome.AUTH_ERROR,
    408: Outcome.TIMEOUT,
    424: Outcome.SERVER_ERROR,  # Bedrock: the model failed
    429: Outcome.RATE_LIMITED,
    498: Outcome.OVERLOADED,  # Groq: no flex capacity
    499: Outcome.CLIENT_CANCELLED,
    503: Outcome.OVERLOADED,
    504: Outcome.TIMEOUT,
    524: Outcome.TIMEOUT,  # Cloudflare
    529: Outcome.OVERLOADED,
}

# Codes that overrule the status, in lower case. They are looked for in an error's `code`, `type`, `status` and details,
# and in Bedrock's `x-amzn-errortype` header.
BY_CODE = {
    "content_filter": Outcome.FILTERED,  # Azure
    "responsibleaipolicyviolation": Outcome.FILTERED,
    "content_policy_violation": Outcome.FILTERED,  # OpenAI
    "image_content_policy_violation": Outcome.FILTERED,
    "moderation_blocked": Outcome.FILTERED,
    "bio_policy": Outcome.FILTERED,
    "cyber_policy": Outcome.FILTERED,
    "misalignment_policy_violation": Outcome.FILTERED,
    "data_inspection_failed": Outcome.FILTERED,  # Alibaba
    "tool_use_failed": Outcome.MALFORMED_OUTPUT,  # Groq
    "json_validate_failed": Outcome.MALFORMED_OUTPUT,
    "output_parse_failed": Outcome.MALFORMED_OUTPUT,
    "invalid_tool_generation": Outcome.MALFORMED_OUTPUT,  # Cohere
    "insufficient_quota": Outcome.QUOTA_EXHAUSTED,  # OpenAI
    "credit_balance_exhausted": Outcome.QUOTA_EXHAUSTED,
    "billing_not_active": Outcome.QUOTA_EXHAUSTED,
    "billing_hard_limit_reached": Outcome.QUOTA_EXHAUSTED,
    "organization_usage_limit_exceeded": Outcome.QUOTA_EXHAUSTED,
    "organization_spend_limit_exceeded": Outcome.QUOTA_EXHAUSTED,
    "project_spend_limit_exceeded": Outcome.QUOTA_EXHAUSTED,
    "api_key_spend_limit_exceeded": Outcome.QUOTA_EXHAUSTED,
    "usage_limit_exceeded": Outcome.QUOTA_EXHAUSTED,
    "billing_error": Outcome.QUOTA_EXHAUSTED,  # Anthropic
    "enforced_spend_limit_reached": Outcome.QUOTA_EXHAUSTED,
    "servicequotaexceededexception": Outcome.QUOTA_EXHAUSTED,  # Bedrock
    "billing_disabled": Outcome.QUOTA_EXHAUSTED,  # Google
    "exceeded_current_quota_error": Outcome.QUOTA_EXHAUSTED,  # Moonshot
    "budget_exceeded": Outcome.QUOTA_EXHAUSTED,  # LiteLLM
    "throttlingexception": Outcome.RATE_LIMITED,  # Bedrock
    "api_key_invalid": Outcome.AUTH_ERROR,  # Google
    "api_key_expired": Outcome.AUTH_ERROR,
    "invalid_api_key": Outcome.AUTH_ERROR,
    "authentication_error": Outcome.AUTH_ERROR,
    "unrecognizedclientexception": Outcome.AUTH_ERROR,  # AWS
    "expiredtokenexception": Outcome.AUTH_ERROR,
    "incompletesignatureexception": Outcome.AUTH_ERROR,
    "overloaded_error": Outcome.OVERLOADED,  # Anthropic
    "engine_overloaded_error": Outcome.OVERLOADED,  # Moonshot
    "modelnotreadyexception": Outcome.OVERLOADED,  # Bedrock
}

# Tried after the codes, against the message in lower case.
BY_WORDS = {
    "flagged as potentially violating": Outcome.FILTERED,  # OpenAI's invalid_prompt, which has other causes too
    "limited access to this content for safety": Outcome.FILTERED,
    "blocked by content filtering policy": Outcome.FILTERED,  # Anthropic
    "requires moderation": Outcome.FILTERED,  # OpenRouter
    "content violates usage guidelines": Outcome.FILTERED,  # xAI
    "content exists risk": Outcome.FILTERED,  # DeepSeek
    "could not finish the message because max_tokens": Outcome.REASONING_EXHAUSTED,  # OpenAI
    "model produced invalid content": Outcome.MALFORMED_OUTPUT,
    "model produced invalid sequence": Outcome.MALFORMED_OUTPUT,  # Bedrock
    "error parsing tool call": Outcome.MALFORMED_OUTPUT,  # Ollama
    "invalid tool generation": Outcome.MALFORMED_OUTPUT,  # Cohere
    "credit balance is too low": Outcome.QUOTA_EXHAUSTED,  # Anthropic
    "api usage limits": Outcome.QUOTA_EXHAUSTED,
    "spending limit": Outcome.QUOTA_EXHAUSTED,  # xAI
    "doesn't have any credits": Outcome.QUOTA_EXHAUSTED,
    "spending cap": Outcome.QUOTA_EXHAUSTED,  # Google
    "credits are depleted": Outcome.QUOTA_EXHAUSTED,
    "insufficient balance": Outcome.QUOTA_EXHAUSTED,  # DeepSeek, Z.ai
    "key limit exceeded": Outcome.QUOTA_EXHAUSTED,  # OpenRouter
    "incorrect api key": Outcome.AUTH_ERROR,  # xAI
    "valid api key": Outcome.AUTH_ERROR,  # Google asks for one; others call it invalid
    "currently overloaded": Outcome.OVERLOADED,  # OpenAI, under 429
    "service tier capacity exceeded": Outcome.OVERLOADED,  # Mistral, under 429 and more than one type
}


class Described(NamedTuple):
    codes: list[str]
    message: str


def describe(error: Any) -> Described:
    """From an error object in any provider's form, or from a body that was only text."""
    details = dig(error, "details")
    codes = [dig(error, key) for key in ("code", "type", "status", "error_type")]
    codes += [dig(error, "innererror", "code"), dig(details, "error_code")]
    codes += [dig(detail, "reason") for detail in listed(details)]
    words = (dig(error, key) for key in ("message", "Message", "error", "detail"))
    message = as_text(next(filter(None, words), error))[:_LONGEST_MESSAGE]
    return Described([code.lower() for code in codes if isinstance(code, str)], message)


def by_error(status: int, headers: Mapping[bytes, bytes], error: Any, api: str | None) -> Outcome:
    codes, message = describe(error)
    codes.append(headers.get(b"x-amzn-errortype", b"").partition(b":")[0].decode("latin-1").lower())
    message = _ECHO.split(message, maxsplit=1)[0].lower()
    named = next((BY_CODE[code] for code in codes if code in BY_CODE), None) or next(
        (outcome for words, outcome in BY_WORDS.items() if words in message), None
    )
    if status < 400:
        return named if named and named.tier is Tier.SHAPE else Outcome.STREAM_ERROR
    if named:
        return named
    if status == 429 and _daily_quota(error):
        return Outcome.QUOTA_EXHAUSTED
    if status == 498 and api == "cohere":  # a token on its deny list
        return Outcome.FILTERED
    return BY_STATUS.get(status) or (Outcome.BAD_REQUEST if status < 500 else Outcome.SERVER_ERROR)


def _daily_quota(error: Any) -> bool:
    """Gemini's words speak of quota and billing even for a limit that lifts in a minute; the quota's name tells."""
    violations = (each for detail in listed(dig(error, "details")) for each in listed(dig(detail, "violations")))
    return any("PerDay" in as_text(dig(violation, "quotaId")) for violation in violations)
