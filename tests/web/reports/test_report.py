import csv
from decimal import Decimal

import pytest
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from accounts.models import Account
from dashboard import pipeline
from dashboard.alerts import outbox
from dashboard.core.periods import month_of
from dashboard.core.readings import Meter
from dashboard.usage import rollups, schedule
from dashboard.usage.report import Report, Spend
from tests.factories import at, make_account, make_channel, record

pytestmark = pytest.mark.django_db
ENDS = ("2026-11-30 23:59", "2026-12-31 23:59", "2027-01-31 23:59")


@pytest.fixture(autouse=True)
def first_of_february(clock):
    clock("2027-02-01 00:15")


def january():
    return Report(month_of(at(ENDS[2])), timezone.now(), Q())


def download(client, name, **query):
    text = b"".join(client.get(f"/reports/{name}.csv", query)).decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def spend(name, team, amount, currency, end=ENDS[2]):
    moment, meters = at(end), {"overage": Meter(Decimal(amount), None)}
    account = Account.objects.filter(name=name).first() or make_account(name, team=team)
    with transaction.atomic():
        rollups.record(
            [rollups.Observation(account.pk, moment, month_of(moment), meters, currency)]
        )


def test_the_month_before_is_compared_or_called_not_tracked(admin_client):
    """M5, S4"""
    old, new = make_account("=old"), make_account("нов <script>")
    record(old, at(ENDS[1]), search=(700, 1000), answers=(5, 10))
    record(old, at(ENDS[2]), search=(900, 1000), answers=(3, 10))
    record(new, at("2027-01-29 08:00"), search=(50, 1000))
    rows = download(admin_client, "usage")
    assert [(r["account"], r["month_before"], r["change"], r["read_early"]) for r in rows] == [
        ("'=old", "5", "-2", "False"),
        ("'=old", "700", "200", "False"),
        ("нов <script>", "", "", "True"),
    ]
    page = admin_client.get("/reports/").text
    for fact in ("January 2027", "900 of 1,000", "+200", "not tracked", "short of the invoice"):
        assert fact in page
    assert "нов &lt;script&gt;" in page


def test_sums_never_mix_currencies(admin_client):
    """R5"""
    spend("a", "x", "0.10", "EUR")
    spend("b", "x", "0.20", "EUR")
    spend("c", "x", "7", "USD")
    spend("d", "x", "9", None)
    assert january().spend(by_team=True) == [
        Spend("x", "EUR", Decimal("0.30"), None, None),
        Spend("x", "USD", Decimal(7), None, None),
    ]
    assert "1 account had overage in an unknown currency" in admin_client.get("/reports/").text
    assert download(admin_client, "overage")[0]["overage"] == "0.30"


def test_a_teams_overage_is_compared_with_the_month_before(admin_client):
    spend("a", "x", "10.00", "EUR", ENDS[1])
    spend("a", "x", "7.50", "EUR")
    assert "−€2.50" in admin_client.get("/reports/").text
    assert Decimal(download(admin_client, "overage")[0]["change"]) == Decimal("-2.5")


def test_what_the_totals_leave_out_is_said():
    record(make_account("over"), at(ENDS[2]), search=(11, 10), answers=(11, 10))
    for name, paused in (("never read", False), ("paused", True)):
        make_account(name, paused=paused, created_at=at(ENDS[0]))
    make_account("added since")
    schedule.enrol(timezone.now())
    assert january().gaps() == [
        "1 account had no reading in this month",
        "1 account went past a quota, but reported no overage spend",
    ]


def test_an_old_figure_in_this_month_has_its_time(admin_client):
    record(make_account("old"), at("2027-02-01 00:01"), search=(1, 10))
    record(make_account("fresh"), at("2027-02-01 00:14"), search=(1, 10))
    page = admin_client.get("/reports/").text
    assert (page.count("as of"), "as of 1 Feb 00:01 UTC" in page) == (1, True)


def test_the_report_on_new_years_day_is_of_december(smtp, clock):
    """M5"""
    old, new = make_account("old"), make_account("new")
    record(old, at(ENDS[0]), search=(700, 1000))
    for account in (old, new):
        record(account, at(ENDS[1]), search=(900, 1000))
    make_channel("email", "team@example.com", wants_report=True)
    clock("2027-01-01 00:15")
    pipeline.tidy()
    outbox.deliver_due()
    [message] = smtp.messages
    assert "December 2026" in message.subject
    assert "old, search: 900 of 1,000 (the month before: 700)" in message.text
    assert "new, search: 900 of 1,000 (the month before: not tracked)" in message.text


def test_a_habit_takes_three_whole_months(admin_client):
    uses = {"idle": (10, 250, 0), "hungry": (1000, 1500, 1200), "mixed": (10, 1500, 10)}
    for name, months in {**uses, "young": (None, 1, 1)}.items():
        account = make_account(name)
        for end, used in zip(ENDS, months, strict=True):
            if used is not None:
                record(account, at(end), search=(used, 1000))
    assert [tuple(row.values()) for row in download(admin_client, "habits")] == [
        ("used up", "hungry", "search", "100", "150"),
        ("far under", "idle", "search", "0", "25"),
    ]
    assert download(admin_client, "habits", month="2027-02") == []


def test_the_page_asks_no_more_for_more_accounts(admin_client, django_assert_max_num_queries):
    for number in range(30):
        record(make_account(f"a{number}"), at(ENDS[2]), search=(1, 10))
    with django_assert_max_num_queries(20):
        assert "a29" in admin_client.get("/reports/").text


def test_the_message_goes_once_to_those_who_ask_and_keeps_to_their_teams(smtp, clock):
    for name, team in (("ours", "x"), ("theirs", "y")):
        account = make_account(name, team=team)
        record(account, at(ENDS[1]), search=(700, 1000))
        record(account, at(ENDS[2]), search=(900, 1000))
    make_channel("email", "team@example.com", wants_report=True, teams=["x"])
    make_channel("email", "alerts@example.com")
    for moment in ("2027-02-01 00:01", "2027-02-02 09:00", "2027-02-02 09:01"):
        clock(moment)
        pipeline.tidy()
        outbox.deliver_due()
    [message] = smtp.messages
    assert "Usage in January 2027" in message.subject
    assert "ours, search: 900 of 1,000 (the month before: 700)" in message.text
    assert "theirs" not in message.text
