"""axe-core on every page, light and dark, with the demo's data."""

import re
from importlib.resources import files
from urllib.parse import urlsplit

import pytest
from auditlog.models import LogEntry
from django.conf import settings
from django.utils import timezone

from accounts import signin
from accounts.models import Account, ApiKey, Provider, Role, Token
from dashboard.alerts.models import Alert, Channel
from dashboard.demo import seeding
from tests.factories import make_user, poll_all
from tests.web.auth.test_roles import routes

SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
  .filter((each) => ["serious", "critical"].includes(each.impact))
  .map((each) => `${each.id}: ${each.nodes[0].html}`)"""
NO_PAGE = re.compile(r"/api/v1/|/admin/(r/.*|1)")
# What a route shows only when asked.
VARIANTS = (
    "/?q=nothing-has-this-name",
    "/alerts/?show=all",
    "/calls/?account={account}",
    "/calls/search/?q=nightly",
    "/channels/new/?kind=email",
    "/errors/?account={account}",
    "/rules/?team=Search",
    "/no-such-page/",
)


@pytest.fixture
def audit(console_errors):
    """Checks the page as it stands, and at the end fails with all that was found."""
    axe = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
    checked, faults = [], []

    def audit(page):
        page.wait_for_load_state("networkidle")
        page.evaluate(axe)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            faults.extend(f"{page.url}, {scheme}: {each}" for each in page.evaluate(SERIOUS))
        checked.append(page.url)
        console_errors[:] = [each for each in console_errors if "a status of 4" not in each]

    yield audit
    print(f"axe-core checked {len(checked)} pages.")
    assert faults == []


def test_the_pages_before_signing_in(open_page, audit):
    page = open_page(None)
    first_admin = urlsplit(signin.first_admin_link()).path
    for path in ("/auth/login/", first_admin):
        page.goto(path)
        audit(page)
    user = make_user(Role.VIEWER)
    for path in (first_admin, urlsplit(signin.link_for(user)).path):
        page.goto(path)
        audit(page)
    page.goto("/auth/login/")
    for attempt in range(settings.AXES_FAILURE_LIMIT):
        page.get_by_label("Username").fill(user.username)
        page.get_by_label("Password").fill("wrong")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        if attempt == 0:
            audit(page)
    assert page.get_by_role("heading").inner_text() == "Too many attempts"
    audit(page)


def test_every_route_that_shows_a_page(open_page, audit, vendor):
    page = open_page()
    page.goto("/")
    audit(page)

    seeding.seed(vendor, timezone.now())
    poll_all()
    Token(name="intake", scope="ingest").issue()
    account = Account.objects.get(name="intake-prod")
    rows = {
        "/admin/accounts/apikey/": ApiKey.objects.filter(account=account).first(),
        "/admin/accounts/user/": make_user(Role.OPERATOR),
        "/admin/accounts/token/": Token.objects.get(),
        "/admin/auditlog/": LogEntry.objects.first(),
        "/alerts/": Alert.objects.open().first(),
        "/channels/": Channel.objects.first(),
        "/providers/": Provider.objects.get(),
        "/": account,
    }
    for route in dict.fromkeys(routes()):
        row = next(row for prefix, row in rows.items() if route.startswith(prefix))
        path = route.replace("/1/", f"/{row.pk}/")
        if route.startswith("/auth/") and route != "/auth/password/":
            continue
        answer = page.request.get(path, max_redirects=0)
        if answer.status == 404:
            assert NO_PAGE.fullmatch(route), f"{route} needs a row to show"
        elif answer.status == 200 and "text/html" in answer.headers["content-type"]:
            page.goto(path)
            audit(page)
    for variant in VARIANTS:
        page.goto(variant.format(account=account.pk))
        audit(page)

    page.goto("/admin/accounts/token/add/")
    page.get_by_label("Name").fill("shown once")
    page.get_by_label("Scope").select_option("read")
    page.get_by_role("button", name="Save").click()
    audit(page)
    page.goto("/channels/new/?kind=webhook")
    page.locator("[name=target]").fill(f"{vendor.url}/hooks/new")
    page.get_by_role("button", name="Save", exact=True).click()
    audit(page)
    page.goto("/admin/accounts/apikey/")
    page.locator("[name=_selected_action]").first.check()
    page.locator("[name=action]").select_option("change_owner")
    page.get_by_role("button", name="Go").click()
    audit(page)
    viewer = open_page(Role.VIEWER)
    viewer.goto("/admin/")
    audit(viewer)
