import json
from datetime import timedelta

import plotly.graph_objects as go
import pytest
from django.utils import timezone

from accounts.models import Role, User
from dashboard import pipeline
from dashboard.demo.standin.layouts import nested
from dashboard.usage import retention
from dashboard.usage.models import AccountState
from tests.factories import at, make_account, poll_all, record, watch
from tests.fixtures.pages import downloaded, steady_use, words

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def visit(viewer):
    return lambda account, rest="": viewer.get(f"/accounts/{account.pk}/{rest}")


def figures(response):
    return {c.id: c.figure for panel in response.context["panels"] for c in panel.charts}


def traces(response, chart_id):
    data = figures(response)[chart_id]["data"]
    return {each["name"]: dict(zip(each["x"], each["y"], strict=True)) for each in data}


def test_the_verdict_the_alert_and_the_charts_forecast_agree(visit, vendor, clock):
    clock("2027-02-15")
    acme = watch(vendor, used={"search": 1400}, limits={"search": 1680})
    poll_all()
    response = visit(acme.row)
    text = words(response)
    assert "The search quota runs out on Wednesday 17 February" in text
    assert "Search: 1,400 of 1,680 (83%) Warning" in text
    assert "Heading for 2,800" in text
    drawn = traces(response, "cumulative-0")
    assert drawn["Forecast"]["2027-03-01 00:00:00"] == 2800
    band = figures(response)["cumulative-0"]["data"][2]
    high, low = (y for x, y in zip(band["x"], band["y"], strict=True) if x.startswith("2027-03"))
    assert 1400 < low < 2800 < high
    assert set(drawn["Limit"].values()) == {1680}


def test_the_quota_that_the_verdict_is_about_comes_first_with_its_legend(visit, vendor):
    acme = watch(vendor, used={"search": 100, "answers": 900})
    poll_all()
    response = visit(acme.row)
    labels = [panel.gauge.label for panel in response.context["panels"]]
    assert labels == ["Answers", "Search", "Documents", "Overage"]
    assert "Running total CSV Used Forecast 80% band Limit" in words(response)


def test_every_figure_is_one_that_plotly_accepts(visit, vendor):
    acme = watch(vendor, used={"search": 1500}, overage=True)
    steady_use(acme.row, at("2026-12-20"), per_hour=3, limit=900, until=at("2027-01-10"))
    poll_all()
    found = figures(visit(acme.row))
    assert {"cumulative-0", "daily-0", "monthly-0", "cumulative-3"} <= set(found)
    for figure in found.values():
        assert go.Figure(figure).data


def test_no_limit_and_a_limit_of_nothing_are_put_in_words(viewer, visit, vendor):
    """R3"""
    limits = {"search": None, "answers": 0}
    acme = watch(vendor, used={"search": 5000, "answers": 3}, limits=limits)
    poll_all()
    response = visit(acme.row)
    for text in (words(response), words(viewer.get("/"))):
        assert "Search 5,000, unlimited" in text
        assert "Answers 3, not in the plan" in text
    assert "Limit" not in traces(response, "cumulative-0")
    json.dumps(figures(response), allow_nan=False)


def test_cents_read_as_money_on_the_pages_the_chart_and_the_download(viewer, visit, vendor):
    """R4"""
    acme = watch(vendor, used={"search": 1763}, overage=True, cap="20")
    poll_all()
    response = visit(acme.row)
    assert "€7.63 of €20.00 Without the cap" in words(response)
    assert "€7.63 of €20.00" in words(viewer.get("/"))
    drawn = traces(response, "cumulative-3")
    assert (set(drawn["Spent"].values()), set(drawn["Cap"].values())) == ({7.63}, {20})
    line = downloaded(visit(acme.row, "cumulative.csv?meter=overage"))[0]
    assert (line["used"], float(line["limit"]), line["currency"]) == ("7.63", 20, "EUR")


def test_overage_that_is_off_is_not_said_to_lack_a_cap(visit, vendor, clock):
    acme = watch(vendor, used={"search": 1763}, overage=True)
    poll_all()
    assert "Overage €7.63, no cap known" in words(visit(acme.row))
    body = nested(acme)
    body["overage"]["enabled"] = acme.overage = False
    acme.reply(200, body)
    poll_all()
    assert "Overage €7.63, now off" in words(visit(acme.row))
    clock("2027-02-02")
    poll_all()
    for month in ("2027-01", "2027-02"):
        assert "no cap known" not in words(visit(acme.row, f"?month={month}"))


def test_a_month_before_the_account_was_added_is_not_tracked(visit, clock):
    """M5"""
    acme = make_account()
    record(acme, at("2027-01-31 23:59:50"), search=(900, 1000))
    clock("2027-02-01 08:00")
    response = visit(acme, "?month=2027-01")
    assert "January 2027 900 of 1,000 December 2026 not tracked" in words(response)
    assert "short of the invoice" not in words(response)
    assert traces(response, "monthly-0")["Total"] == {"Jan 2027": 900}
    [shade] = figures(response)["monthly-0"]["layout"]["shapes"]
    assert (shade["x0"], shade["x1"], shade["label"]["text"]) == (-0.5, 10.5, "not tracked")
    december = downloaded(visit(acme, "monthly.csv?month=2027-01"))[-2]
    assert (december["month"], december["used"], december["note"]) == ("2026-12", "", "not tracked")


def test_a_month_whose_last_reading_was_early_says_so(visit):
    acme = make_account()
    record(acme, at("2026-12-29 14:00"), search=(700, 1000))
    assert "last read on 29 Dec 14:00 UTC" in words(visit(acme, "?month=2026-12"))
    assert "Month before 700 or more" in words(visit(acme))


def test_use_from_before_the_account_was_added_is_no_days_use(visit):
    """M6"""
    acme = make_account()
    record(acme, at("2027-01-18 08:10"), search=(6000, 10000))
    record(acme, at("2027-01-18 09:20"), search=(6040, 10000))
    response = visit(acme)
    assert traces(response, "daily-0") == {"Partial day": {"2027-01-18": 40}}
    assert len(figures(response)["daily-0"]["layout"]["shapes"]) == 17


def test_a_gap_breaks_the_line_and_is_charged_to_no_day(visit):
    acme = make_account()
    steady_use(acme, at("2027-01-01"), per_hour=1, limit=1000, until=at("2027-01-10 12:00"))
    steady_use(acme, at("2027-01-11 05:00"), per_hour=1, limit=1000)
    response = visit(acme)
    assert list(traces(response, "cumulative-0")["Used"].values()).count(None) == 1
    [shade] = figures(response)["cumulative-0"]["layout"]["shapes"]
    assert (shade["x0"], shade["x1"]) == ("2027-01-10 11:59:50", "2027-01-11 06:00:00")
    days = traces(response, "daily-0")
    assert set(days["Whole day"].values()) == {24}
    assert days["Partial day"] == {"2027-01-10": 12, "2027-01-11": 18, "2027-01-18": 9}


def test_readings_imported_once_a_day_make_an_unbroken_line_of_whole_days(visit):
    acme = make_account()
    steady_use(acme, at("2027-01-01"), per_hour=1, limit=1000, every=24)
    response = visit(acme)
    assert None not in traces(response, "cumulative-0")["Used"].values()
    assert list(traces(response, "daily-0")["Whole day"].values()) == [24] * 17


def test_a_changed_limit_is_a_step_with_a_note(visit):
    acme = make_account()
    record(acme, at("2027-01-11 12:00"), search=(900, 1000))
    record(acme, at("2027-01-12 12:00"), search=(900, 10000))
    response = visit(acme)
    assert list(traces(response, "cumulative-0")["Limit"].values()) == [1000, 10000, 10000]
    assert "Limit changed from 1,000 to 10,000 on Tuesday 12 January" in words(response)


def test_failing_polls_show_the_last_good_reading_and_what_to_do(visit, vendor, clock):
    """P6"""
    clock("2027-01-18 10:00")
    acme = watch(vendor, used={"search": 100})
    poll_all()
    acme.fail("quota_service_unavailable", times=None)
    clock("2027-01-18 11:00")
    poll_all()
    text = words(visit(acme.row))
    assert "acme Stale" in text
    assert "No reading since 18 Jan 10:00 UTC" in text
    assert "The last poll failed with HTTP 503: quota_service_unavailable" in text
    assert "metering is down" in text


def test_a_quota_that_the_mapping_does_not_read_is_pointed_out(viewer, visit, vendor):
    acme = watch(vendor)
    poll_all()
    AccountState.objects.update(unmapped=["exports"])
    assert "Not watched: exports" in words(visit(acme.row))
    assert "Not watched: exports" in words(viewer.get("/"))


def test_a_quotas_name_stays_text_and_a_refund_stays_a_number(visit):
    """S4"""
    acme, name = make_account("@acme"), "=</script><a href=x>"
    record(acme, at("2027-01-17 23:59"), **{name: (500, 1000)})
    record(acme, at("2027-01-18 09:10"), **{name: (498, 1000)})
    assert "<a href=x>" not in visit(acme).text
    [line] = downloaded(visit(acme, "daily.csv"))
    assert (line["account"], line["meter"], line["used"]) == ("'@acme", f"'{name}", "-2")


def test_a_year_of_history_costs_few_queries_and_points(visit, django_assert_max_num_queries):
    """G1"""
    acme = make_account()
    steady_use(acme, at("2026-01-01"), per_hour=1, limit=1000)
    retention.thin(timezone.now())
    for month, most in (("2026-12", 744), ("2026-03", 31)):
        with django_assert_max_num_queries(17) as queries:
            response = visit(acme, f"?month={month}")
        assert not any("usage_snapshot" in query["sql"] for query in queries.captured_queries)
        used = list(traces(response, "cumulative-0")["Used"].values())
        assert (len(used), used[-1]) == (most, 744)


def test_poll_now_is_for_operators_and_two_presses_make_one_call(viewer, vendor, clock, settings):
    """P3"""
    settings.POLL_SECONDS = 3600
    acme = watch(vendor)
    poll_all()
    AccountState.objects.update(due_at=timezone.now() + timedelta(hours=1))
    clock(seconds=20)
    url = f"/accounts/{acme.row.pk}/poll/"
    assert viewer.post(url).status_code == 403
    User.objects.update(role=Role.OPERATOR)
    for _ in range(2):
        assert "A poll is queued" in words(viewer.post(url, follow=True))
        pipeline.poll(lambda: None)
    assert acme.polls == 2


def test_poll_now_says_when_the_vendor_has_asked_for_a_wait(viewer, vendor):
    """P1"""
    acme = watch(vendor)
    acme.fail("rate_limit_exceeded", retry_after=3600)
    poll_all()
    User.objects.update(role=Role.OPERATOR)
    response = viewer.post(f"/accounts/{acme.row.pk}/poll/", follow=True)
    assert "must not be asked before 18 Jan 10:30 UTC" in words(response)


def test_an_account_that_does_not_exist_is_not_found(viewer):
    assert viewer.get(f"/accounts/{10**30}/").status_code == 404
