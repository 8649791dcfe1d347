import csv
import html
import io
import re
from decimal import Decimal

import httpx
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Role, Token
from dashboard.core.failures import REMEDIES
from dashboard.web.errors import filters
from quotaboard_client import Reporter, labelled
from tests.calls.reports import NOW, bearer, check, event, store, submit
from tests.factories import make_account, make_user, poll_all, record, watch
from tests.fixtures.browser import drawn

PAGES = ["/errors/", "/calls/", "/calls/search/?q=x", "/calls/connect/"]
HOSTILE = "=<script>alert(1)</script>"


@pytest.fixture
def viewer(db, client):
    client.force_login(make_user(Role.VIEWER), "django.contrib.auth.backends.ModelBackend")
    return client


def rows(response):
    return list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def everything(name, text="x"):
    same = {"account": name, "correlation_id": text, "batch": text, "application": text}
    same |= {"key": text, "after": -2000}
    store(event(401, text, **same), event(401, text, **same), event(**same))
    store(*(submit(job, **same) for job in "abc"), check("c", "failed", **same))


def provoke_every_code(api, theirs):
    api.post("/v1/search", json={"query": "fine"})
    api.post("/v1/search", json={"query": "fail"})
    api.post("/v1/search", json={})
    for _ in range(2):
        with labelled(correlation_id="case-7"):
            api.post("/v1/search", json={"query": "invalid"})
            api.post("/v1/answers", json={"question": "fine"})
    api.get("/v1/documents/main/missing")
    failing = api.post("/v1/answers", json={"question": "fail"}).json()["job_id"]
    for _ in range(3):
        api.get(f"/v1/answers/{failing}")
    for code in ("key_limit_reached", "rate_limit_exceeded", "quota_service_unavailable"):
        theirs.fail(code, to="search")
        api.post("/v1/search", json={"query": "fine"})
    api.post("/v1/search", json={"query": "fine"}, headers={"Authorization": "Bearer revoked-key"})
    theirs.used["documents"] = 1000
    api.get("/v1/documents/main/1")
    theirs.overage, theirs.cap = True, Decimal(0)
    api.get("/v1/documents/main/1")


def test_the_page_and_the_api_agree_with_the_vendors_own_tally(vendor, live_server, open_page):
    """P4, through a real httpx client, quotaboard-client and a browser."""
    theirs = watch(vendor)
    theirs.revoke(vendor.add_key(theirs, "revoked-key"))
    poll_all()
    reporter = Reporter(live_server.url, Token(name="intake", scope="ingest").issue())
    with httpx.Client(
        base_url=vendor.url, headers={"Authorization": f"Bearer {theirs.key}"}
    ) as api:
        provoke_every_code(reporter.attach(api, account="acme", application="intake"), theirs)
    assert reporter.flush(20)
    poll_all()
    tally = {(status, code or f"http_{status}"): n for (status, code), n in theirs.errors.items()}
    assert {code for _, code in tally} == {*REMEDIES, "http_422", "job_failed"}

    listed = httpx.get(f"{live_server.url}/api/v1/errors?account=acme", headers=bearer("read"))
    assert {(e["status"], e["code"]): e["count"] for e in listed.json()["errors"]} == tally

    page = open_page(Role.VIEWER)
    page.goto("/errors/")
    cells = [
        row.split("\t") for row in page.locator("#application-codes tbody tr").all_inner_texts()
    ]
    assert {(int(status), code): int(count) for code, status, count, *_ in cells} == tally
    bars = drawn(page, "application-errors").values()
    assert sum(count or 0 for days in bars for count in days.values()) == sum(tally.values())
    page.get_by_role("link", name="invalid_request").click()
    page.locator("#application-examples").get_by_role("link", name="case-7").first.click()
    assert page.get_by_role("heading", name="4 calls").is_visible()

    page.goto(f"/calls/?account={theirs.row.pk}")
    assert page.locator(".remainder").all_inner_texts() == ["0", "1,000", "0"]
    assert page.locator("#jobs-duplicates tbody tr").count() == 1
    assert page.locator("#breakers tbody tr").first.inner_text() == "intake\tmain\t1\t0"
    assert sum(drawn(page, "busiest-minutes")["answer"].values()) in (2, 3)


@pytest.mark.parametrize("path", PAGES)
def test_a_page_needs_a_sign_in(db, client, path):
    assert client.get(path).status_code == 302


def test_until_an_application_reports_the_page_says_that_it_shows_only_the_poller(vendor, viewer):
    watch(vendor).fail("quota_service_unavailable")
    poll_all()
    text = viewer.get("/errors/").text
    assert "Only the poller's errors" in text
    assert "quota_service_unavailable" in text
    assert "create_token" in text
    store(event())
    assert "Only the poller's errors" not in viewer.get("/errors/").text


def test_filters_narrow_the_errors_and_a_share_is_of_that_callers_calls(acme, viewer):
    store(
        event(500, "a"),
        event(),
        event(404, "b", application="batch"),
        event(500, "a", after=-86400),
    )
    url = "/errors/?day=18&application=intake&code=a&csv="
    assert rows(viewer.get(url + "operation"))[1:] == [["search", "2", "1"]]
    timeline = rows(viewer.get(url + "application-timeline"))
    assert timeline[1:] == [["2027-01-18T09:00:00Z", "a", "1", "2"]]


@pytest.mark.parametrize(
    ("failed", "of", "shown"), [(1, 240, "0.41%"), (1, 52, "1.9%"), (2, 2, "100%")]
)
def test_a_small_share_of_calls_keeps_two_digits(acme, viewer, failed, of, shown):
    store(*(event(503 if n < failed else 200) for n in range(of)))
    assert f"<dt>Share of calls</dt><dd>{shown}</dd>" in viewer.get("/errors/").text


def test_use_goes_unexplained_after_an_accounts_applications_fall_silent(acme, viewer):
    store(event(time="2026-12-20T00:00:00Z"))
    record(acme, NOW, search=(700, 1000))
    record(make_account("never reported"), NOW, search=(5, 1000))
    assert "100% unexplained" in viewer.get(f"/calls/?account={acme.pk}").text
    assert "700 unexplained" in viewer.get("/calls/").text
    [header, row] = rows(viewer.get("/calls/?csv=quotas"))
    assert row[header.index("unexplained")] == "700"
    assert "unexplained" not in viewer.get("/calls/?month=2026-11").text


def test_a_remainder_from_an_old_reading_says_how_old(acme, viewer, clock):
    store(event(time="2026-12-20T00:00:00Z"), event(after=-60))
    record(acme, NOW, search=(1, 1000))
    assert "as of" not in viewer.get("/calls/").text
    clock.shift(3601)
    assert "as of 18 Jan 09:30 UTC" in viewer.get("/calls/").text


def test_a_batch_is_found_by_its_label(acme, viewer):
    store(event(batch="night"), event(500, batch="night"), event(batch="day"))
    [run] = viewer.get("/calls/search/?q=night").context["runs"]
    assert (run.batch.calls, run.batch.failures) == (2, 1)


def test_every_link_works_and_reported_text_stays_text(acme, viewer):
    """S4."""
    record(acme, NOW, search=(5, 10))
    everything("acme", HOSTILE)
    tables, visited = 0, set()
    for path in (
        "/errors/?",
        "/calls/?",
        f"/errors/?account={acme.pk}",
        f"/calls/?account={acme.pk}",
    ):
        text = viewer.get(path).text
        assert "<script>alert" not in text
        for link in set(re.findall(r'href="(/(?:errors|calls)/[^"#]*)', text)) - visited:
            visited.add(link)
            response = viewer.get(html.unescape(link))
            assert response.status_code == 200, link
            if response.streaming:
                table, tables = rows(response), tables + 1
                assert len(table) > 1, link
                assert not any(cell.startswith("=") for row in table for cell in row)
    assert tables > 25


@pytest.mark.parametrize("query", ["account=x", "account=" + "9" * 30, "month=0", "csv=nothing"])
@pytest.mark.parametrize("path", PAGES[:2])
def test_an_address_that_names_nothing_is_a_404(viewer, path, query):
    assert viewer.get(f"{path}?{query}").status_code == 404


def test_with_many_accounts_one_is_chosen_by_name(acme, viewer, monkeypatch):
    monkeypatch.setattr(filters, "MOST_TO_PICK", 0)
    assert 'name="named" value="acme"' in viewer.get("/errors/?named=ACME&code=%00&day=32").text
    assert "There is no account named" in viewer.get("/calls/?named=nobody").text


@pytest.mark.parametrize("path", PAGES[:2])
def test_queries_do_not_grow_with_accounts(clock, viewer, path):
    def queries(names):
        for name in names:
            record(make_account(name), NOW, search=(5, 10))
            everything(name)
        with CaptureQueriesContext(connection) as made:
            assert viewer.get(path).status_code == 200
        return len(made)

    assert queries("a") >= queries("bcdef")
