from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts import audit
from accounts.models import ApiKey, Role
from dashboard.alerts.models import Rule, Silence
from dashboard.keys import lifecycle
from dashboard.runtime.keys import forget_unreadable_secrets
from tests.factories import at, make_account, make_channel, make_key, make_user
from tests.fixtures.pages import downloaded, words

TRAIL = "/admin/auditlog/logentry/"


def test_changes_read_as_they_do_on_the_pages(admin_client):
    user = make_user(Role.VIEWER)
    user.role = Role.ADMIN
    user.set_password("a long marker phrase")
    user.save()
    make_channel("email", "ops@example.com", teams=["Търсене", "b"])
    Rule.objects.create(kind="quota_level", values=[Decimal(57), Decimal("99.5")])
    Silence.objects.create(reason="Move", ends_at=at("2027-03-01 10:00:00.5"))
    page = words(admin_client.get(TRAIL))
    for said in ("Role: Viewer → Admin", "Password: set", "Teams: Търсене, b", "Numbers: 57, 99.5"):
        assert said in page
    assert "Ends at: 1 Mar 2027 10:00 UTC" in page
    for raw in ("None", "True", "encrypted_", "Decimal"):
        assert raw not in page


def test_a_keys_history_is_its_own_and_is_exported(admin_client, clock):
    key = make_key(make_account("=acme"), "one")
    make_key(key.account, "two", "other")
    with audit.as_command("example"):
        lifecycle.retire(ApiKey.objects.filter(pk=key.pk))
    history = admin_client.get(f"/admin/accounts/apikey/{key.pk}/history/").url
    retired, added = downloaded(admin_client.get(f"{history}&csv=1"))
    assert retired.pop("who").startswith("quotaboard example, run by")
    assert list(retired.values()) == [
        *("2027-01-18T09:30:00Z", "Changed", "API key", "main", "'=acme", "Retired")
    ]
    assert "Secret: (hidden)" in added["details"]


def test_forgetting_a_secret_is_recorded(admin_client):
    make_account(key="one")
    ApiKey.objects.update(encrypted_secret="under a lost key")
    forget_unreadable_secrets()
    assert "Erased a secret" in admin_client.get(TRAIL).text


@pytest.mark.parametrize("page", ["add", "1/change", "1/delete"])
def test_no_page_edits_it(admin_client, page):
    assert admin_client.post(f"{TRAIL}{page}/").status_code == 404


def test_queries_do_not_grow_with_entries(admin_client):
    def queries(names):
        for name in names:
            make_account(name, key=f"key-{name}")
        admin_client.get(TRAIL)
        with CaptureQueriesContext(connection) as captured:
            admin_client.get(TRAIL)
        return len(captured)

    assert queries("a") == queries("bcdef")
