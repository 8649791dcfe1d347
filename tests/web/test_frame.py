"""What every page has: banners, menus, filters and the month picker."""

from datetime import timedelta

import pytest
from django.http import Http404
from django.template import Context, Template, loader
from django.utils import timezone

from dashboard.usage import pulse
from dashboard.web import navigation
from dashboard.web.months import pick_month
from tests.factories import at, make_channel
from tests.fixtures.pages import words


def test_a_working_install_has_no_banner(viewer):
    pulse.beat(timezone.now())
    assert 'class="banner critical"' not in viewer.get("/").text


def test_a_late_scheduler_a_broken_channel_and_demo_data_are_announced(viewer, settings, slack):
    settings.DEMO = True
    pulse.beat(timezone.now() - timedelta(minutes=7))
    make_channel("slack", slack.url, name="#ops", broken=True)
    text = words(viewer.get("/alerts/"))
    assert "The scheduler is late. It last ran 7 min ago" in text
    assert "Alerts are not reaching #ops" in text
    assert "Demo data" in text

    viewer.logout()
    assert "#ops" not in viewer.get("/auth/login/").text


def test_a_viewer_is_not_offered_the_admins_pages(viewer):
    assert "/admin/" not in viewer.get("/").text


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("/", "Overview"),
        ("/accounts/3/", "Overview"),
        ("/rules/", "Alerts"),
        ("/admin/accounts/apikey/4/change/", "Keys"),
        ("/admin/accounts/user/", "Settings"),
    ],
)
def test_the_menu_marks_where_you_are(path, label):
    assert navigation.current(list(navigation.MENUS["main"]), path).label == label


def test_filters_tell_unknown_from_zero():
    page = Template("{% load quotaboard %}{{ a|number }} {{ b|number }} {{ a|money:'EUR' }}")
    assert page.render(Context({"a": None, "b": 0})) == "– 0 –"


def test_the_page_for_a_server_error_needs_neither_a_request_nor_the_database():
    assert "Something went wrong" in loader.render_to_string("500.html")


def test_the_months_offered_reach_back_over_a_year_end(rf):
    months = pick_month(rf.get("/?month=2026-12"), at("2027-01-18"), since=at("2026-11-01"))
    assert [value for value, _ in months.choices] == ["2027-01", "2026-12", "2026-11"]
    assert (months.label, months.is_current) == ("December 2026", False)


@pytest.mark.parametrize("month", ["2027-13", "0000-01", "9999-12", "soon", "2027-01%00"])
def test_a_month_that_is_none_is_not_found(rf, month):
    with pytest.raises(Http404):
        pick_month(rf.get(f"/?month={month}"), at("2027-01-18"))
