import subprocess
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import httpx
import pytest

from dashboard.demo.standin.layouts import LAYOUTS

NOON = datetime(2027, 1, 31, 12, 0, 20, tzinfo=UTC)


@pytest.fixture
def acme(vendor, time_machine):
    time_machine.move_to(NOON, tick=False)
    return vendor.add("acme", limits={"search": 2})


@pytest.fixture
def api(vendor, acme):
    headers = {"Authorization": f"Bearer {acme.key}"}
    with httpx.Client(base_url=vendor.url, headers=headers, verify=False) as client:
        yield client


def search(api, query="law"):
    return api.post("/v1/search", json={"query": query})


def test_a_quota_stops_service_until_the_next_month(api, acme, time_machine):
    assert [search(api).status_code for _ in range(3)] == [200, 200, 429]
    assert acme.errors == {(429, "monthly_quota_exceeded"): 1}
    time_machine.shift(timedelta(hours=12))
    assert search(api).status_code == 200
    body = api.get("/v1/usage").json()
    assert body["period_start"] == "2027-02-01T00:00:00Z"
    assert body["quotas"]["search"] == {"used": 1, "limit": 2}


def test_overage_is_billed_up_to_the_cap(api, acme):
    acme.overage, acme.cap = True, Decimal("0.02")
    assert [search(api).status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    assert acme.errors == {(429, "overage_limit_exceeded"): 1}
    assert api.get("/v1/usage").json()["overage"]["amount"] == "0.02"


def test_failed_work_costs_nothing(api, acme):
    search(api, "fail")
    search(api, "invalid")
    api.post("/v1/search", json={})
    api.get("/v1/documents/main/missing")
    assert acme.used == {"search": 0, "documents": 0, "answers": 0}
    assert acme.errors == {
        (500, "search_failed"): 1,
        (422, "invalid_request"): 1,
        (422, None): 1,
        (404, "document_not_found"): 1,
    }


def test_a_job_fails_with_http_200_and_is_refunded_once(api, acme):
    acme.used["answers"] = 5
    job_id = api.post("/v1/answers", json={"question": "fail"}).json()["job_id"]
    assert acme.used["answers"] == 6
    for _ in range(2):
        response = api.get(f"/v1/answers/{job_id}")
        assert (response.status_code, response.json()["status"]) == (200, "failed")
    assert acme.used["answers"] == 5
    assert acme.errors == {(200, "job_failed"): 1}


def test_an_unfinished_job_is_refunded_after_fifteen_minutes(api, acme, time_machine):
    job_id = api.post("/v1/answers", json={"question": "stall"}).json()["job_id"]
    assert api.get(f"/v1/answers/{job_id}").json()["status"] == "pending"
    time_machine.shift(timedelta(minutes=15))
    assert api.get("/v1/usage").json()["quotas"]["answers"]["used"] == 0


def test_polls_count_against_the_minute(api, acme, time_machine):
    acme.per_minute = 1
    assert api.get("/v1/usage").headers["X-RateLimit-Limit"] == "1"
    assert search(api).headers["Retry-After"] == "40"
    time_machine.shift(40)
    assert search(api).status_code == 200


def test_keys_past_the_plan_work_once_another_is_revoked(vendor, api, acme):
    acme.key_limit = 1
    second = {"Authorization": f"Bearer {vendor.add_key(acme)}"}
    assert api.get("/v1/usage", headers=second).json()["detail"]["code"] == "key_limit_reached"
    acme.revoke()
    assert api.get("/v1/usage").json()["detail"]["code"] == "invalid_api_key"
    assert api.get("/v1/usage", headers=second).status_code == 200


def test_a_lost_response_is_still_charged(api, acme):
    acme.reply(cut=True, to="search")
    with pytest.raises(httpx.TransportError):
        search(api)
    assert acme.used["search"] == 1


def test_counters_drift_up_to_the_limit(acme, time_machine):
    acme.drift = {"search": 0.5, "documents": 0.5}
    time_machine.shift(61)
    assert acme.used == {"search": 2, "documents": 30, "answers": 0}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_carries_the_counters(api, acme, layout):
    acme.layout, acme.used["documents"] = layout, 765
    assert ": 765," in api.get("/v1/usage").text


def test_it_runs_as_a_process_with_control_routes():
    command = [sys.executable, "-m", "dashboard.demo.standin"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with httpx.Client(base_url=process.stdout.readline().strip()) as client:
                key = client.post("/control/accounts", json=[{"name": "a"}]).json()["a"]
                client.patch("/control/accounts/a", json={"used": {"search": 810}})
                client.headers["Authorization"] = f"Bearer {key}"
                text = client.get("/v1/usage?format=prometheus").text
                assert 'vendor_quota_used{quota="search"} 810\n' in text
                assert client.get("/control/polls").json() == {"a": 1}
        finally:
            process.terminate()
    assert process.returncode == 0
