import csv
import logging
from datetime import timedelta

import pytest
from auditlog.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import crypto
from accounts.models import Account, ApiKey
from dashboard.calls.ingest import ingest
from dashboard.keys import inventory
from dashboard.usage.models import Day
from tests.factories import at, make_account, make_key, make_user, poll_all, record, watch

KEYS = "/admin/accounts/apikey/"
ACCOUNTS = "/admin/accounts/account/"
TRAIL_CSV = "/admin/auditlog/logentry/?csv=1"
MARKER = "sk_live_MARKER0123456789"


@pytest.fixture
def admin(db, client):
    client.force_login(make_user(), "django.contrib.auth.backends.ModelBackend")
    return client


def details(**more):
    return {"label": "main", "issued_on": timezone.localdate(), **more}


def listed(admin, query):
    return [key.label for key in admin.get(f"{KEYS}?{query}").context["cl"].result_list]


def report(account, key, days_ago=0):
    time = timezone.now() - timedelta(days=days_ago)
    event = {"id": f"{key} {days_ago}", "time": time, "status": 200}
    ingest([event | {"account": account.name, "key": key, "application": "intake"}])


def everything_stored():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return str([cursor.execute(f'SELECT t::text FROM "{t}" t').fetchall() for t in tables])


def test_a_key_is_nowhere_to_be_found_through_its_whole_life(admin, vendor, caplog, monkeypatch):
    """S1"""
    caplog.set_level(logging.INFO)
    acme, account = vendor.add("acme", key=MARKER), make_account("acme", vendor.usage_url)
    seen = []

    def visit(url, data=None, status=200):
        response = admin.post(url, data, follow=True) if data else admin.get(url, follow=True)
        assert response.status_code == status
        seen.extend([response.getvalue().decode(), getattr(response, "redirect_chain", "")])
        seen.append(everything_stored())

    visit(f"{KEYS}add/", details(account=account.pk, secret=MARKER, label=""))
    visit(f"{KEYS}add/", details(account=account.pk, secret=MARKER, owner=MARKER))
    visit(f"{KEYS}add/", details(account=account.pk, secret=MARKER))
    page = f"{KEYS}{ApiKey.objects.get().pk}/"
    visit(f"{KEYS}add/", details(account=account.pk, secret=MARKER))
    visit(f"{page}change/", details(owner="Ops"))
    poll_all()
    with monkeypatch.context() as patch:
        patch.setattr(crypto, "encrypt", lambda _: 1 / 0)
        admin.raise_request_exception = False
        visit(f"{page}change/", details(secret=MARKER), status=500)
    visit(f"{page}rotate/", {"secret": f"{MARKER}-2", "label": "next"})
    visit(f"{KEYS}whose/", {"text": MARKER})
    visit(KEYS, {"q": MARKER})
    visit(f"{page}act/", {"do": "retire"})
    acme.revoke()
    visit(f"{page}act/", {"do": "verify"})
    for url in (f"{KEYS}?csv=1", f"{page}history/", f"{ACCOUNTS}{account.pk}/change/", TRAIL_CSV):
        visit(url)
    assert dict(ApiKey.objects.values_list("label", "status")) == {
        "main": "revoked",
        "next": "active",
    }
    assert "MARKER" not in f"{seen} {caplog.text}"


def test_a_key_listed_without_its_secret_is_recognised_but_never_sent(admin):
    account = make_account()
    admin.post(f"{KEYS}add/", details(account=account.pk, secret=MARKER, list_only="on"))
    key = ApiKey.objects.get()
    assert (key.encrypted_secret, key.last_four) == ("", "6789")
    again = admin.post(f"{KEYS}add/", details(account=make_account("beta").pk, secret=MARKER))
    assert 'already listed, as "main" of acme' in again.text


@pytest.mark.parametrize(
    "text",
    [
        f" {MARKER}+/=\n",
        f"401 headers={{'Authorization': 'Bearer {MARKER}+/='}}",
        f"GET /v1/search?q=1&key={MARKER}%2B%2F%3D HTTP/1.1",
        f"API_KEY={MARKER}+/=",
        crypto.fingerprint(f"{MARKER}+/="),
    ],
)
def test_pasting_a_key_from_a_log_tells_whose_it_is(admin, text):
    make_key(make_account(), f"{MARKER}+/=", owner="Search team")
    assert "Search team" in admin.post(f"{KEYS}whose/", {"text": text}).text


def test_replacing_a_rejected_key_resumes_polling(admin, vendor):
    """P5"""
    acme = watch(vendor)
    acme.revoke()
    poll_all()
    new = vendor.add_key(acme)
    admin.post(f"{KEYS}{ApiKey.objects.get().pk}/change/", details(secret=new))
    poll_all()
    assert [call.key for call in acme.usage_calls][1:] == [new]


def test_a_key_whose_provider_moved_asks_to_be_entered_again(admin):
    account = make_account(key=MARKER)
    account.provider.usage_url = "https://new.example/v1/usage"
    account.provider.save()
    page = f"{KEYS}{ApiKey.objects.get().pk}/change/"
    admin.post(page, details(owner="Ops"))
    assert "Enter this key again" in admin.get(page).text
    assert listed(admin, "needs=moved") == ["main"]
    admin.post(page, details(secret=MARKER))
    assert ApiKey.objects.pollable().exists()


def test_a_key_is_unused_only_where_its_account_reports_other_keys(admin):
    acme, silent = make_account(), make_account("silent")
    long_ago = timezone.localdate() - timedelta(days=200)
    for account, label in ((acme, "busy"), (acme, "idle"), (silent, "unknown")):
        make_key(account, f"key-{label}", label, issued_on=long_ago)
    make_key(acme, "key-new", "new")
    report(acme, crypto.fingerprint("key-busy"))
    inventory.mark_unused(timezone.now())
    assert listed(admin, "needs=unused") == []
    report(acme, "idle", days_ago=31)
    inventory.mark_unused(timezone.now())
    assert listed(admin, "needs=unused") == ["idle"]
    assert sorted(listed(admin, "needs=overdue")) == ["busy", "idle", "unknown"]
    assert "intake" in admin.get(KEYS).text


def test_the_export_follows_the_filters_and_names_stay_text(admin):
    """S4"""
    make_key(make_account("=София"), MARKER, "<script>", owner="@ops")
    make_key(make_account("other"), "two")
    exported = admin.get(f"{KEYS}?owner=@ops&csv=1").getvalue().decode("utf-8-sig")
    [row] = csv.DictReader(exported.splitlines())
    assert (row["account"], row["owner"], row["last_four"]) == ("'=София", "'@ops", "6789")
    assert "&lt;script&gt;" in admin.get(KEYS).text


def test_bulk_actions_ask_first_and_reach_every_match(admin):
    first = make_key(make_account(), "one")
    make_key(make_account("beta"), "two")
    chosen = {"_selected_action": first.pk, "select_across": 1}
    admin.post(KEYS, {**chosen, "action": "change_owner", "confirmed": "yes", "owner": "Ops"})
    admin.post(KEYS, {**chosen, "action": "verify"})
    assert (
        "Polling will stop for acme, beta" in admin.post(KEYS, {**chosen, "action": "retire"}).text
    )
    assert ApiKey.objects.pollable().count() == 2
    admin.post(f"{KEYS}?status__exact=active", {**chosen, "action": "retire", "confirmed": "yes"})
    rows = ApiKey.objects.values_list("status", "owner", "verify_requested")
    assert list(rows) == [("retired", "Ops", True)] * 2
    admin.post(f"{KEYS}{first.pk}/act/", {"do": "reinstate"})
    assert ApiKey.objects.pollable().get() == first
    trail = LogEntry.objects.get_for_object(first).filter(actor__username="admin").order_by("pk")
    notes = ["Owner changed to Ops", "Retired", "Put back in service"]
    assert [entry.changes_text for entry in trail] == notes


def test_an_account_is_added_with_its_keys_in_the_order_given(admin):
    provider = make_account("other").provider
    form = {"name": "acme", "provider": provider.pk, "keys-TOTAL_FORMS": 2, "keys-INITIAL_FORMS": 0}
    form |= {"keys-0-label": "a", "keys-0-secret": MARKER, "keys-1-label": "b"}
    twice = admin.post(f"{ACCOUNTS}add/", form | {"keys-1-secret": MARKER}).text
    assert "entered twice" in twice
    assert "list_only" not in twice
    assert MARKER not in twice
    admin.post(f"{ACCOUNTS}add/", form | {"keys-1-secret": "two"})
    assert [crypto.decrypt(k.encrypted_secret) for k in ApiKey.objects.pollable()] == [
        MARKER,
        "two",
    ]


def test_the_account_picker_finds_accounts_whatever_is_typed(admin):
    make_account()
    picker = "/admin/autocomplete/?app_label=accounts&model_name=apikey&field_name=account"
    assert admin.get(f"{picker}&term=AC%00").json()["results"][0]["text"] == "acme"


def test_several_keys_are_deleted_after_a_warning(admin):
    doomed, kept = make_key(make_account(), "one"), make_key(make_account("beta"), "two")
    form = {"action": "delete_selected", "_selected_action": doomed.pk}
    assert "does not revoke it" in admin.post(KEYS, form).text
    admin.post(KEYS, form | {"post": "yes"})
    assert ApiKey.objects.get() == kept


def test_deleting_an_account_never_loads_its_history(admin):
    account = make_account(key="one")
    record(account, at("2026-06-01 10:00"), search=(1, 2))
    with CaptureQueriesContext(connection) as queries:
        assert "for good" in admin.get(f"{ACCOUNTS}{account.pk}/delete/").text
        admin.post(f"{ACCOUNTS}{account.pk}/delete/", {"post": "yes"})
    assert [q["sql"].split()[0] for q in queries if "usage_day" in q["sql"]] == ["DELETE"]
    assert not Account.objects.exists()
    assert not Day.objects.exists()


@pytest.mark.parametrize("url", [KEYS, ACCOUNTS, f"{KEYS}?csv=1"])
def test_queries_do_not_grow_with_accounts(admin, url):
    def queries(names):
        for name in names:
            make_account(name, key=f"key-{name}", team=name)
        with CaptureQueriesContext(connection) as captured:
            admin.get(url).getvalue()
        return len(captured)

    assert queries("ab") == queries("cdefgh")
