import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.core.codes import advice
from dashboard.core.failures import REMEDIES, Remedy, classify, retry_after

NOW = datetime(2026, 11, 18, 12, tzinfo=UTC)
RECORDED = json.loads((Path(__file__).parents[1] / "fixtures/error-responses.json").read_text())
EXPECTED = {
    "missing credential: bearer": ("http_403", Remedy.WAIT, None),
    "missing credential: basic": ("http_401", Remedy.PARK, None),
    "missing credential: plain": ("http_422", Remedy.HALT, None),
    "bearer with wrong scheme": ("http_403", Remedy.WAIT, None),
    "validation": ("http_422", Remedy.HALT, None),
    "malformed json": ("http_422", Remedy.HALT, None),
    "unknown path": ("http_404", Remedy.WAIT, None),
    "wrong method": ("http_405", Remedy.WAIT, None),
    "trailing slash": ("redirect", Remedy.WAIT, None),
    "HTTPException with dict detail": ("rate_limit_exceeded", Remedy.RETRY, 7),
    "unhandled exception": ("http_500", Remedy.RETRY, None),
    "limit_req default": ("http_503", Remedy.RETRY, None),
    "limit_req_status 429": ("http_429", Remedy.RETRY, None),
    "upstream timeout": ("http_504", Remedy.RETRY, None),
    "upstream down": ("http_502", Remedy.RETRY, None),
    "origin_bad_gateway": ("http_502", Remedy.RETRY, 60),
    "connection_timeout": ("http_522", Remedy.RETRY, 120),
    "rate_limited": ("http_429", Remedy.RETRY, 30),
    "browser_signature_banned": ("http_403", Remedy.WAIT, None),
    "short text form": ("http_403", Remedy.WAIT, None),
    "no instance available": ("http_429", Remedy.RETRY, None),
    "service not ready": ("http_503", Remedy.RETRY, None),
}


def coded(status, code, message="m"):
    return classify(status, {}, json.dumps({"detail": {"code": code, "message": message}}), NOW)


@pytest.mark.parametrize("response", RECORDED["responses"], ids=lambda each: each["case"])
def test_recorded_responses_get_their_code_and_remedy(response):
    """P4, P5."""
    failure = classify(response["status"], response["headers"], response["body"], NOW)
    assert (failure.code, failure.remedy, failure.retry_after) == EXPECTED[response["case"]]
    assert failure.message
    assert "<" not in failure.message
    assert "echoed back" not in failure.message


@pytest.mark.parametrize(
    ("status", "code", "remedy"),
    [
        (401, "invalid_api_key", Remedy.PARK),
        (403, "key_limit_reached", Remedy.PARK),
        (404, "document_not_found", Remedy.HALT),
        (422, "invalid_request", Remedy.HALT),
        (429, "rate_limit_exceeded", Remedy.RETRY),
        (429, "monthly_quota_exceeded", Remedy.WAIT),
        (429, "overage_limit_exceeded", Remedy.WAIT),
        (503, "quota_service_unavailable", Remedy.RETRY),
        (500, "search_failed", Remedy.RETRY),
        (401, "undocumented", Remedy.PARK),
        (403, "undocumented", Remedy.HALT),
        (429, "undocumented", Remedy.WAIT),
        (503, "undocumented", Remedy.RETRY),
    ],
)
def test_the_vendors_codes_follow_its_retry_table(status, code, remedy):
    failure = coded(status, code)
    assert (failure.status, failure.code, failure.remedy) == (status, code, remedy)


@pytest.mark.parametrize("body", ["<html>Sign in</html>", '{"title": "No", "detail": "No"}'])
def test_a_proxys_401_does_not_condemn_the_key(body):
    assert classify(401, {}, body, NOW).remedy is Remedy.WAIT


def test_retry_after_is_read_in_every_valid_form_and_no_other():
    """P2."""
    forms = RECORDED["retry_after"]
    assert [retry_after(value, NOW) for value in forms["valid"]] == [0, 120, 120, 120, 120]
    assert {retry_after(value, NOW) for value in [*forms["invalid"], None, "²"]} == {None}
    assert retry_after("Tue, 17 Nov 2026 12:00:00 GMT", NOW) == 0
    assert retry_after("9" * 5000, NOW) == 31 * 86400


@given(st.text(st.characters(codec=None)), st.integers(1, 400))
def test_codes_and_messages_are_short_and_printable(text, times):
    failure = coded(400, text * times + "\0\ud800", text * times + "\n")
    assert 0 < len(failure.code) <= 64
    assert 0 < len(failure.message) <= 300
    assert (failure.code + failure.message).isprintable()


def test_a_deeply_nested_body_is_judged_by_its_status():
    assert classify(502, {}, "[" * 100_000, NOW).code == "http_502"


def test_advice_agrees_with_the_remedy():
    for code, remedy in REMEDIES.items():
        assert (advice(code).retry == "No") == (remedy is not Remedy.RETRY)


def test_advice_falls_back_on_the_status():
    assert "wrong header" in advice("http_403").action
    assert advice("http_522").retry == advice("undocumented", 503).retry == "Yes"
    assert advice("undocumented", 403).retry == "No"
    assert advice("undocumented").retry == "With care"
