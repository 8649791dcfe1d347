import io
import json
import os
import shutil
import subprocess

import pytest
from django.core.management import call_command
from django.utils import timezone

from accounts.models import Account, Token
from dashboard.api import accounts, alerts, history
from dashboard.core.refusal import Refusal
from dashboard.usage import pulse
from tests.factories import at, make_account, poll_all, record, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


@pytest.fixture
def get(client):
    headers = {"Authorization": f"Bearer {Token(name='t', scope='read').issue()}"}
    return lambda path, **query: client.get(path, query, headers=headers)


def printed(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_the_command_and_the_api_give_the_same_status_document(vendor, get):
    watch(vendor, used={"search": 1763}, limits={"answers": None}, overage=True, cap="20")
    make_account("Zulu")
    poll_all()
    document = get("/api/v1/accounts").json()
    assert document == json.loads(printed("status", "--json"))
    accounts.StatusDocument.model_validate(document)
    acme, zulu = document["accounts"]
    assert (acme["state"], acme["observed_at"]) == ("warning", "2027-01-18T09:30:00Z")
    assert (acme["overage"]["spend"], acme["overage"]["cap"]) == ("7.63", "20.00")
    assert acme["quotas"]["answers"]["limit"] is None
    assert (zulu["state"], zulu["quotas"], zulu["overage"]["spend"]) == ("unknown", {}, None)
    assert "search 1,763 of 1,000" in printed("status").splitlines()[1]


def test_accounts_are_paged_and_filtered(get, django_assert_num_queries):
    for name in "cAbd":
        make_account(name, team="x" if name in "bd" else "")
    with django_assert_num_queries(3):
        page = get("/api/v1/accounts", limit=2, offset=1).json()
    assert (page["count"], [each["name"] for each in page["accounts"]]) == (4, ["b", "c"])
    assert get("/api/v1/accounts", team="x", state="unknown").json()["count"] == 2
    assert get("/api/v1/accounts", account="e").status_code == 404
    for bad in ({"limit": 0}, {"offset": 10**30}, {"team": "\0"}):
        assert get("/api/v1/accounts", **bad).status_code == 422


def test_history_comes_by_month_day_and_reading(get):
    account = make_account()
    for moment, used in (
        ("2026-12-30 12:00", 700),
        ("2027-01-01 23:59", 10),
        ("2027-01-02 23:59", 8),
    ):
        record(account, at(moment), search=(used, 1000), overage=("0.1", None))
    months = history.Months.model_validate(get("/api/v1/history/months").json()).accounts[0].months
    assert [(m.used, m.read_early) for m in months] == [
        *(("0.10", True), (700, True), ("0.10", False), (8, False))
    ]
    days = history.Days.model_validate(get("/api/v1/history/days", account="acme").json()).days
    assert [day.day_use for day in days if day.meter == "search"] == [10, -2]
    found = get("/api/v1/history/snapshots", account="acme", month="2026-12").json()
    assert history.Snapshots.model_validate(found).snapshots[0].meters[0].used == 700


def test_alerts_are_listed_open_and_past(vendor, get):
    acme = watch(vendor, used={"search": 900, "answers": 960})
    poll_all()
    acme.used["search"] = 0
    poll_all()
    [still] = alerts.Alerts.model_validate(get("/api/v1/alerts", open=True).json()).alerts
    assert (still.subject, still.severity) == ("answers", "critical")
    assert get("/api/v1/alerts").json()["count"] == 2


def test_metrics_leave_out_the_unknown_and_give_the_age(vendor, get, clock):
    """R3, P6"""
    acme = watch(vendor, used={"search": 5000}, limits={"search": None, "answers": 0})
    poll_all()
    acme.fail("quota_service_unavailable")
    clock(seconds=3600)
    poll_all()
    text = get("/metrics").text
    assert 'quotaboard_quota_used{account="acme",quota="search"} 5000\n' in text
    assert 'quotaboard_quota_limit{account="acme",quota="search"}' not in text
    assert 'quotaboard_data_age_seconds{account="acme"} 3600.0\n' in text
    assert 'state="stale"} 1\n' in text
    assert "quotaboard_scheduler_up 0\n" in text
    clock("2027-02-01 01:00")
    assert "quotaboard_quota_used{" not in get("/metrics").text


def test_promtool_accepts_the_metrics(vendor, get):
    if not (shutil.which("promtool") or os.environ.get("CI")):
        pytest.skip("promtool is not on PATH.")
    watch(vendor, 'a "quoted"\\ name\n}', used={"search": 1100}, overage=True, cap="5")
    poll_all()
    body = get("/metrics").content
    checked = subprocess.run(["promtool", "check", "metrics"], input=body, capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_healthz_follows_the_scheduler(client, clock):
    """P7"""
    pulse.beat(timezone.now())
    assert client.get("/healthz").status_code == 200
    clock(seconds=31)
    assert client.get("/healthz").status_code == 503


@pytest.mark.parametrize(
    ("standing", "units", "answer", "cost", "code"),
    [
        ({}, 100, "fits", "0.00", 0),
        ({"limits": {"search": None}}, 10**9, "fits", "0.00", 0),
        ({}, 101, "stops", None, 4),
        ({"overage": True, "cap": "5"}, 600, "overage", "5.00", 3),
        ({"overage": True, "cap": "5"}, 601, "stops", "5.01", 4),
    ],
)
def test_a_job_can_ask_first(vendor, get, standing, units, answer, cost, code):
    watch(vendor, used={"search": 900}, **standing)
    Account.objects.update(unit_prices={"search": "0.01"})
    poll_all()
    fit = get("/api/v1/check", account="acme", quota="Search", units=units).json()
    assert (accounts.Fit.model_validate(fit).answer, fit["cost"]) == (answer, cost)
    assert exit_code("acme", "search", units) == code


def exit_code(*arguments):
    try:
        printed("check_quota", *arguments)
    except SystemExit as stop:
        return stop.code
    return 0


def test_what_is_not_known_is_never_a_yes(vendor, get, clock):
    watch(vendor, overage=True, cap="5")
    assert exit_code("acme", "search", 1) == 5
    poll_all()
    assert (exit_code("acme", "search", 1), exit_code("acme", "search", 1001)) == (0, 5)
    assert "It has: search" in get("/api/v1/check", account="acme", quota="x", units=1).text
    Account.objects.update(paused=True)
    assert "is paused" in get("/api/v1/check", account="acme", quota="search", units=1).text
    Account.objects.update(paused=False)
    clock(seconds=301)
    assert exit_code("acme", "search", 1) == 5


@pytest.mark.parametrize("command", [("check_quota", "\udcff", "q", 1), ("signin_link", "\udcff")])
def test_a_name_that_is_not_utf8_is_refused(command):
    with pytest.raises(Refusal, match="There is no"):
        printed(*command)


def test_the_reference_page_lists_every_route(admin_client):
    page = admin_client.get("/api/v1/docs").text
    paths = admin_client.get("/api/v1/openapi.json").json()["paths"]
    assert len(paths) == 8
    assert all(path in page for path in paths)
    assert "`" not in page
