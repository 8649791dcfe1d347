import json

import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from accounts.models import Token
from dashboard.calls.events import Event
from dashboard.calls.models import Call
from tests.calls.reports import bearer, event
from tests.factories import make_account, poll_all, watch


def test_bad_events_are_refused_by_index_and_cause_and_the_good_are_kept(acme, post):
    no_status = {name: value for name, value in event().items() if name != "status"}
    bad = [no_status, event(account="nobody"), event(time="soon"), 7, event(batch="a\0")]
    bad += [event(after=90_000), event(operation="find"), event(id="x" * 201), event(code="\ud800")]
    response = post(event(), *bad, event(None, id=17, operation="Search", extra="ignored"))
    assert response.status_code == 200
    answer = response.json()
    assert (answer["accepted"], Call.objects.count()) == (2, 2)
    assert [(each["index"], each["cause"].split()[0].strip(":")) for each in answer["refused"]] == [
        *enumerate(["status", "account", "time", "An", "batch", "time", "operation", "id"], 1),
        (9, "code"),
    ]


def test_a_request_with_nothing_to_keep_is_not_a_success(acme, post):
    assert post(event(account="nobody")).status_code == 422
    assert post().status_code == 200


@pytest.mark.parametrize("body", ["{", "[]", '{"events": {}}', "[" * 100_000, b"\x1f\x8b\xff"])
def test_a_body_that_is_not_a_list_of_events_is_a_400(post, body):
    assert post(body=body).status_code == 400


def test_the_limits_are_5000_events_and_5_mb(acme, post):
    assert post(*[{}] * 5001).status_code == 413
    assert post(body={"events": [event()], "pad": "x" * 5_300_000}).status_code == 413
    assert not Call.objects.exists()
    full = post(body={"events": [event()] * 5000, "pad": "x" * 4_000_000})
    assert full.json() == {"accepted": 1, "duplicates": 4999, "refused": []}


def test_each_token_does_only_its_own_job_until_it_is_revoked(acme, client):
    def statuses(headers):
        sent = client.post("/api/v1/events", {"events": []}, "application/json", headers=headers)
        return sent.status_code, client.get("/api/v1/errors", headers=headers).status_code

    ingest, read = bearer("ingest"), bearer("read")
    assert [statuses(each) for each in (ingest, read, {})] == [(200, 401), (401, 200), (401, 401)]
    Token.objects.update(revoked_at=timezone.now())
    assert statuses(ingest) == statuses(read) == (401, 401)


def test_errors_are_listed_by_source_for_one_account_or_all(vendor, post, client):
    """P4: the three kinds of 429 are three rows."""
    watch(vendor).fail("quota_service_unavailable")
    poll_all()
    make_account("other")
    codes = ["monthly_quota_exceeded", "overage_limit_exceeded", "rate_limit_exceeded"]
    post(*(event(429, code) for code in codes), event(None, account="other"))
    headers = bearer("read")
    assert client.get("/api/v1/errors?account=ACME", headers=headers).json()["errors"] == [
        *({"code": code, "status": 429, "source": "application", "count": 1} for code in codes),
        {"code": "quota_service_unavailable", "status": 503, "source": "poller", "count": 1},
    ]
    lost = {"code": "no_response", "status": None, "source": "application", "count": 1}
    assert lost in client.get("/api/v1/errors", headers=headers).json()["errors"]
    assert client.get("/api/v1/errors?account=nobody", headers=headers).status_code == 404


TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
AWKWARD = ["\0", "\ud800", " ", "𝄞" * 100, "𝄞" * 200, "9999-12-31T23:59:59-23:59", 10**30, 1e-320]
AWKWARD += ["0001-01-01T00:00:00+23:59", "failed", "answer", 401, "invalid_api_key", "\x1c", "\\N"]
VALUES = st.sampled_from(AWKWARD) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
CHANGES = st.dictionaries(st.sampled_from(list(Event.model_fields)), VALUES, max_size=2)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CHANGES, min_size=1, max_size=8))
def test_every_event_is_either_kept_or_refused_whatever_it_holds(acme, post, changes):
    usual = {"job_id": "j", "correlation_id": "c", "batch": "b", "operation": "answer"}
    response = post(body=json.dumps({"events": [event(**usual) | each for each in changes]}))
    answer = response.json()
    assert response.status_code in (200, 422)
    assert answer["accepted"] + answer["duplicates"] + len(answer["refused"]) == len(changes)


def test_each_awkward_value_is_survived_in_each_field(acme, post):
    usual = {"job_id": "j", "correlation_id": "c", "batch": "b"}
    events = [
        event(*result, **usual) | {name: value}
        for name in Event.model_fields
        for value in AWKWARD
        for result in ((200,), (401, "invalid_api_key"))
    ]
    answer = post(*events).json()
    assert answer["accepted"] == Call.objects.count() > 100
