"""What each role is offered in Chromium, and that it works."""

import pytest
from playwright.sync_api import expect

from accounts.models import Role
from dashboard.alerts.models import Alert
from tests.factories import poll_all, watch

EVERYONES_MENU = ["Overview", "Errors", "Calls", "Alerts", "Reports"]
PASSWORD = "a long marker phrase"


@pytest.fixture
def alert(vendor, transactional_db):
    watch(vendor, used={"search": 960})
    poll_all()
    return Alert.objects.get(kind="quota_level")


def menu(page):
    return page.get_by_role("navigation", name="Main").get_by_role("link")


def test_a_viewer_reads_and_exports_but_is_offered_no_change(open_page, alert, console_errors):
    page = open_page(Role.VIEWER)
    page.goto(f"/alerts/{alert.pk}/")
    expect(menu(page)).to_have_text(EVERYONES_MENU)
    expect(page.get_by_role("button")).to_have_text(["Sign out"])
    page.get_by_role("link", name="Reports").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Use against each quota as CSV").click()
    assert "acme,,search,960,1000" in download.value.path().read_text("utf-8")
    assert page.goto("/admin/accounts/apikey/").status == 403
    console_errors.clear()


def test_an_operator_acknowledges_but_sees_no_keys(open_page, alert, console_errors):
    page = open_page(Role.OPERATOR)
    page.goto(f"/alerts/{alert.pk}/")
    expect(menu(page)).to_have_text(EVERYONES_MENU)
    with page.expect_navigation():
        page.get_by_role("button", name="Acknowledge").click()
    alert.refresh_from_db()
    assert alert.acknowledged_by == "operator"
    assert page.goto("/admin/accounts/apikey/").status == 403
    console_errors.clear()


def test_an_admin_invites_someone_and_later_ends_their_access(open_page):
    page = open_page(Role.ADMIN)
    page.goto("/admin/accounts/user/")
    expect(menu(page)).to_have_text([*EVERYONES_MENU, "Keys", "Settings"])
    page.get_by_role("link", name="Add a user").click()
    page.get_by_label("Username").fill("second")
    page.get_by_role("button", name="Save").click()
    link = page.inner_text("#secret")

    theirs = open_page(None)
    theirs.goto(link[link.index("/auth/") :])
    for field in ("new_password1", "new_password2"):
        theirs.fill(f"[name={field}]", PASSWORD)
    theirs.get_by_role("button", name="Save and sign in").click()
    expect(menu(theirs)).to_have_text(EVERYONES_MENU)

    page.get_by_role("link", name="Done").click()
    page.get_by_role("link", name="second").click()
    page.get_by_label("Active").uncheck()
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Audit trail").click()
    expect(page.get_by_text("Active: yes → no")).to_be_visible()
    expect(page.get_by_text("through a sign-in link")).to_be_visible()
    theirs.reload()
    expect(theirs.get_by_role("heading", name="Sign in")).to_be_visible()
