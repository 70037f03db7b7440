import pytest

from shadow.exchange import Ending
from tests.support.answers import chat, data, exchange
from tests.support.reading import outcome, read

CHAT = "/v1/chat/completions"


def error(**fields):
    return {"error": {"message": "It failed.", **fields}}


def google_quota(name):
    details = [{"violations": [{"quotaId": name}]}, {"retryDelay": "34s"}]
    return error(message="You exceeded your current quota, please check your plan and billing.", details=details)


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (429, error(code="rate_limit_exceeded"), "rate_limited"),
        (429, error(code=None, type="insufficient_quota"), "quota_exhausted"),
        (429, error(code="credit_balance_exhausted"), "quota_exhausted"),
        (
            429,
            error(type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
            "quota_exhausted",
        ),
        (429, google_quota("GenerateRequestsPerMinutePerProjectPerModel"), "rate_limited"),
        (429, [google_quota("GenerateRequestsPerDayPerProjectPerModel")], "quota_exhausted"),
        (400, error(message="Your credit balance is too low to access the API."), "quota_exhausted"),
        (402, b"", "quota_exhausted"),
        (400, error(code=400, details=[{"reason": "API_KEY_INVALID"}]), "auth_error"),
        (400, {"code": "invalid-argument", "error": "Incorrect API key provided."}, "auth_error"),
        (401, {"detail": "Unauthorized"}, "auth_error"),
        (403, b"<html>Forbidden</html>", "auth_error"),
        (404, error(code="model_not_found"), "bad_request"),
        (422, {"detail": [{"loc": ["body"]}]}, "bad_request"),
        (400, error(code="invalid_prompt"), "bad_request"),
        (400, error(code="content_filter"), "filtered"),
        (400, error(message="Output blocked by content filtering policy"), "filtered"),
        (400, error(code="tool_use_failed"), "malformed_output"),
        (200, data(error(code="tool_use_failed")), "malformed_output"),
        (200, data(error(code="rate_limit_exceeded")), "stream_error"),
        (429, {"message": "Service tier capacity exceeded for this model.", "code": None}, "overloaded"),
        (498, b"", "overloaded"),
        (500, error(type="api_error"), "server_error"),
        (500, error(type="overloaded_error"), "overloaded"),
        (502, b"<html>Bad gateway</html>", "server_error"),
        (503, b"", "overloaded"),
        (529, b"", "overloaded"),
        (504, b"", "timeout"),
    ],
)
def test_errors(status, body, expected):
    answer = read(exchange(CHAT, [body], status=status))
    assert (answer.outcome, answer.shape.input_tokens, answer.shape.text_chars, answer.fields) == (
        expected,
        None,
        None,
        (),
    )


@pytest.mark.parametrize(
    ("status", "kind", "expected"),
    [
        (429, "ThrottlingException", "rate_limited"),
        (429, "ModelNotReadyException", "overloaded"),
        (400, "ServiceQuotaExceededException", "quota_exhausted"),
        (400, "ValidationException", "bad_request"),
        (408, "ModelTimeoutException", "timeout"),
        (424, "ModelErrorException", "server_error"),
    ],
)
def test_bedrock_names_the_class_in_a_header(status, kind, expected):
    headers = {"X-Amzn-ErrorType": f"{kind}:http://internal.example/"}
    answer = read(exchange("/model/m/converse", [{"message": "No."}], status=status, headers=headers))
    assert (answer.outcome, answer.error) == (expected, "No.")


def test_at_cohere_498_is_a_filter():
    assert outcome(exchange("/v2/chat", [{"message": "No."}], status=498)) == "filtered"


@pytest.mark.parametrize("ending", [Ending.UPSTREAM_BROKE, Ending.CLIENT_LEFT, Ending.TIMED_OUT])
def test_the_status_counts_even_if_its_body_is_cut(ending):
    assert outcome(exchange(CHAT, [b'{"error": {"mess'], status=429, ending=ending)) == "rate_limited"


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"Retry-After": "3"}, {}, 3),
        ({"retry-after": "3", "retry-after-ms": "2500"}, {}, 2.5),
        ({"retry-after": "Fri, 01 Jan 2027 00:01:00 GMT", "date": "Fri, 01 Jan 2027 00:00:00 GMT"}, {}, 60),
        ({}, google_quota("PerMinute"), 34),
        ({"retry-after": "inf"}, {}, None),
        ({}, {}, None),
    ],
)
def test_how_long_to_wait(headers, body, seconds):
    assert read(exchange(CHAT, [body], status=429, headers=headers)).retry_after == seconds


@pytest.mark.parametrize("name", ["X-RateLimit-{1}-{0}", "anthropic-ratelimit-{0}-{1}"])
@pytest.mark.parametrize(
    ("remaining", "limit", "share"), [("25", "100", 0.25), ("0", "9", 0), ("-1", "-1", None), ("1", "0", None)]
)
def test_headroom(name, remaining, limit, share):
    headers = {name.format("tokens", "remaining"): remaining, name.format("tokens", "limit"): limit}
    headers |= {name.format("requests", "remaining"): "1", name.format("requests", "limit"): "2"}
    shape = read(chat().exchange(False, headers=headers)).shape
    assert (shape.requests_headroom, shape.tokens_headroom) == (0.5, share)


@pytest.mark.parametrize(("status", "replayed"), [("HIT", True), ("MISS", False)])
def test_a_gateway_says_that_it_replayed_an_answer(status, replayed):
    assert read(chat().exchange(False, headers={"X-OpenRouter-Cache-Status": status})).replayed is replayed
