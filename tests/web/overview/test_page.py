import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dashboard.alerts import key_rules, outbox
from dashboard.alerts.models import Alert, Rule
from dashboard.core.refusal import Refusal
from dashboard.usage import habits
from dashboard.web.overview import views
from dashboard.web.overview.rows import sparkline
from tests.factories import at, make_account, make_channel, poll_all, watch
from tests.fixtures.pages import downloaded, steady_use, words

pytestmark = pytest.mark.usefixtures("clock")


def names(response):
    return re.findall(r'<a href="/accounts/\d+/">(.*?)</a>', response.text)


@pytest.fixture
def three(viewer, vendor):
    watch(vendor, "calm", "Ops", used={"search": 100})
    watch(vendor, "near", "Ops", used={"search": 812})
    watch(vendor, "stopped", "Продажби", used={"search": 1000})
    poll_all()


def test_the_worst_account_comes_first_with_its_figures_and_forecast(viewer, three):
    response = viewer.get("/")
    assert names(response) == ["stopped", "near", "calm"]
    text = words(response)
    assert "2 of 3 accounts need attention" in text
    assert "near Warning Ops · read 0 s ago Search 81% 812 of 1,000" in text
    assert "The search quota runs out on Friday 22 January" in text
    assert "--elapsed:56.1%" in response.text


@pytest.mark.parametrize(
    ("levels", "used", "tone"),
    [
        ([80, 95], 920, "warning"),
        ([80, 95], 950, "critical"),
        ([50], 600, "warning"),
        ([90], 850, ""),
        ([90], 900, "critical"),
        ([120], 1000, "critical"),
    ],
)
def test_a_bar_changes_colour_at_the_accounts_own_levels(viewer, vendor, levels, used, tone):
    acme = watch(vendor, team="Ops", used={"search": used})
    Rule.objects.create(kind="quota_level", team="Ops", values=levels)
    poll_all()
    for path in ("/", f"/accounts/{acme.row.pk}/"):
        assert f'class="bar {tone}" style="--used:{used / 10}%"' in viewer.get(path).text


def test_a_forecast_too_young_to_alert_on_says_so_beside_ok(viewer, vendor):
    watch(vendor, used={"search": 700})
    poll_all()
    text = words(viewer.get("/"))
    assert "acme OK" in text
    assert "so calls then stop. This is not yet sure enough for an alert." in text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=+NEA+", ["near"]),
        ("q=продаж", ["stopped"]),
        ("q=%25", []),
        ("team=Ops", ["near", "calm"]),
        ("state=ok", ["calm"]),
        ("sort=name", ["calm", "near", "stopped"]),
        ("sort=soonest", ["near", "stopped", "calm"]),
        ("sort=fullest", ["stopped", "near", "calm"]),
        ("q=%00&sort=x&state=y&page=z", ["stopped", "near", "calm"]),
    ],
)
def test_the_list_and_its_download_can_be_searched_filtered_and_sorted(
    viewer, three, query, expected
):
    assert names(viewer.get(f"/?{query}")) == expected
    lines = downloaded(viewer.get(f"/accounts.csv?{query}"))
    assert list(dict.fromkeys(line["account"] for line in lines)) == expected


def test_a_long_list_is_paged(viewer, three, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    response = viewer.get("/?page=2")
    assert names(response) == ["calm"]
    assert "3–3 of 3" in words(response)


def test_queries_do_not_grow_with_accounts(viewer, vendor):
    counts = []
    for batch in (range(1), range(1, 20)):
        for number in batch:
            watch(vendor, f"account-{number}")
        poll_all()
        with CaptureQueriesContext(connection) as queries:
            viewer.get("/")
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 14


def test_old_figures_are_called_stale_with_no_worker_running(viewer, three, clock):
    """P7"""
    clock(seconds=3600)
    text = words(viewer.get("/"))
    assert "calm Stale Ops · read 60 min ago" in text
    assert "No reading since 18 Jan 09:30 UTC, so these figures are out of date" in text
    assert "As of then: the search quota is used up" in text
    assert "should last" not in text
    assert "The scheduler is late" in text


def test_last_months_figures_are_not_shown_as_this_months(viewer, vendor, clock):
    """M3"""
    clock("2027-01-31 23:50")
    acme = watch(vendor, used={"search": 1000})
    poll_all()
    acme.fail("quota_service_unavailable", times=None)
    clock("2027-02-01 00:30")
    poll_all()
    for path in ("/", f"/accounts/{acme.row.pk}/"):
        text = words(viewer.get(path))
        assert "100%" not in text
        assert "this month’s use is not known" in text


def test_an_alert_that_the_bars_do_not_explain_is_shown_beside_them(viewer, vendor):
    watch(vendor).row.keys.update(expires_on="2027-01-20")
    poll_all()
    key_rules.check(timezone.now())
    text = words(viewer.get("/"))
    assert "Nothing needs attention" not in text
    assert "1 open alert" in text
    assert Alert.objects.get().title in text


def test_an_account_that_was_never_read_is_not_called_well(viewer):
    make_account()
    assert "1 account has no current reading" in words(viewer.get("/"))
    assert downloaded(viewer.get("/accounts.csv"))[0]["used"] == ""


def test_a_paused_account_is_mentioned_but_does_not_hold_the_headline(viewer, vendor):
    watch(vendor)
    poll_all()
    make_account("resting", paused=True)
    text = words(viewer.get("/"))
    assert "Nothing needs attention" in text
    assert "1 paused account is not watched" in text


def test_a_search_does_not_give_the_all_clear_for_accounts_that_it_hides(viewer, three):
    assert "No matching account needs attention" in words(viewer.get("/?q=calm"))


def test_names_stay_text_on_the_page_and_in_the_download(viewer, vendor):
    """S4"""
    watch(vendor, "=<script>Ж", '<a href="x">')
    poll_all()
    page = viewer.get("/").text
    assert "=&lt;script&gt;Ж" in page
    assert '<a href="x">' not in page
    assert downloaded(viewer.get("/accounts.csv"))[0]["account"] == "'=<script>Ж"


def test_the_sparkline_shows_the_days_that_were_read(viewer, vendor):
    acme = watch(vendor, used={"search": 417})
    steady_use(acme.row, at("2027-01-14"), per_hour=1, limit=1000)
    poll_all()
    habits.learn([acme.row.pk], timezone.now())
    assert '"M26 2h0l1 -2l1 0l1 0"' in viewer.get("/").text


def test_a_sparkline_breaks_at_an_unknown_day_and_not_at_an_idle_one():
    assert sparkline([10, 0, None, 5]) == "M0 0h0l1 30M3 15h0"


def test_the_walk_through_stays_until_every_step_is_done(viewer, vendor, slack):
    def done():
        return [step.done for step in viewer.get("/").context["steps"]]

    assert done() == [False] * 4
    watch(vendor)
    assert done() == [True, False, False, False]
    poll_all()
    channel = make_channel("slack", slack.url)
    assert done() == [True, True, True, False]
    slack.fail(500, "rollup_error")
    with pytest.raises(Refusal):
        outbox.send_test(channel)
    assert done() == [True, True, True, False]
    outbox.send_test(channel)
    assert done() == []
