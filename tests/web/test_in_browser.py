"""The overview and the account page in Chromium."""

import pytest
from playwright.sync_api import expect

from accounts.models import Role
from tests.factories import at, make_user, poll_all, record, watch
from tests.fixtures.browser import drawn


@pytest.fixture(autouse=True)
def mid_month(time_machine):
    time_machine.move_to(at("2027-01-18 09:30"))


def refresh(page):
    with page.expect_response(page.url):
        page.clock.fast_forward(20_000)


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_a_viewer_in_any_zone_signs_in_and_sees_utc_days(open_page, vendor, zone):
    """M1, M2"""
    acme = watch(vendor, used={"search": 75})
    record(acme.row, at("2026-12-31 22:30"), search=(700, 1000))
    for day, used in (("01", 10), ("02", 30), ("03", 60)):
        record(acme.row, at(f"2027-01-{day} 23:59"), search=(used, 1000))
    poll_all()
    acme.fail("quota_service_unavailable")
    poll_all()
    make_user(Role.VIEWER, "a long password")
    page = open_page(None, timezone_id=zone)
    page.goto("/")
    page.fill("[name=username]", "viewer")
    page.fill("[name=password]", "a long password")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="acme").click()

    used = drawn(page, "cumulative-0")["Used"]
    assert (used["2027-01-02 23:59:00"], list(used.values())[-1]) == (30, 75)
    days = drawn(page, "daily-0")["Whole day"]
    assert days == {"2027-01-01": 10, "2027-01-02": 20, "2027-01-03": 30}
    assert drawn(page, "monthly-0")["Incomplete"] == {"Dec 2026": 700, "Jan 2027": 75}
    assert drawn(page, "poller-errors")["quota_service_unavailable"]["2027-01-18 00:00:00"] == 1
    page.evaluate("Plotly.Fx.hover('daily-0', {xval: Date.UTC(2027, 0, 2)})")
    expect(page.locator("#daily-0 .hoverlayer")).to_contain_text("Sat 2 Jan20")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV of Per day").first.click()
    assert "acme,search,2027-01-02,20," in download.value.path().read_text("utf-8")


def test_the_overview_refreshes_and_keeps_typed_text_focus_and_scroll(open_page, vendor):
    accounts = [watch(vendor, f"team-{number:02}") for number in range(12)]
    watch(vendor, "other")
    poll_all()
    page = open_page(Role.VIEWER)
    page.clock.install()
    page.goto("/")
    page.get_by_role("searchbox").fill("team")
    expect(page.locator(".accounts > li")).to_have_count(12)
    last = page.get_by_role("link", name="team-11")
    last.focus()
    scrolled = page.evaluate("scrollY")

    accounts[11].used["search"] = 123
    poll_all()
    refresh(page)
    expect(page.locator(".accounts")).to_contain_text("123 of 1,000")
    expect(last).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("team")
    assert page.evaluate("scrollY") == scrolled > 0
    assert page.evaluate("window.Plotly") is None

    last.select_text()
    accounts[11].used["search"] = 124
    poll_all()
    page.clock.fast_forward(61_000)
    expect(page.locator(".accounts")).to_contain_text("124 of 1,000")

    page.context.clear_cookies()
    page.clock.fast_forward(20_000)
    expect(page.get_by_text("This page has stopped updating")).to_be_visible()


def test_charts_on_a_phone_follow_new_polls_and_keep_the_vendors_text_as_text(open_page, vendor):
    """S4"""
    code = "<a href='/x'>y</a> %{x}"
    acme = watch(vendor, used={"search": 10})
    poll_all()
    page = open_page(Role.VIEWER, viewport={"width": 360, "height": 700})
    page.clock.install()
    page.goto(f"/accounts/{acme.row.pk}/")
    assert list(drawn(page, "cumulative-0")["Used"].values()) == [10]
    acme.used["search"] = 25
    poll_all()
    acme.reply(500, {"detail": {"code": code, "message": "<b>no</b>"}})
    poll_all()
    refresh(page)
    expect(page.locator("#cumulative-0")).to_have_attribute(
        "aria-label", "Running total. Search: 25 of 1,000."
    )
    assert list(drawn(page, "cumulative-0")["Used"].values()) == [25]
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    drawn(page, "poller-errors")
    page.evaluate("Plotly.Fx.hover('poller-errors', {xval: Date.UTC(2027, 0, 18)})")
    expect(page.locator("#poller-errors .hoverlayer")).to_contain_text(code)
