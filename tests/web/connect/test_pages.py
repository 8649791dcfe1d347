from decimal import Decimal

import pytest

from accounts.models import Account, ApiKey, Provider, Role
from tests.factories import make_account, make_user, poll_all, watch

BEARER = {"auth_style": "header", "auth_name": "Authorization", "auth_prefix": "Bearer"}
NEW = {"name": "acme", **BEARER}
QUOTAS = {"search": {"used": 5, "limit": 10}}


@pytest.fixture
def admin(client, db):
    client.force_login(make_user(), "django.contrib.auth.backends.ModelBackend")
    return client


def run_test(admin, account):
    return admin.post(f"/connect/{account.pk}/")


def submit(admin, account, changes):
    """Tests the connection, then saves the form as shown but for `changes`."""
    context = run_test(admin, account).context
    form = context["form"]
    forms = (form.quotas.management_form, *form.quotas, form.details)
    shown = {field.html_name: field.value() for each in forms for field in each}
    data = {name: value for name, value in shown.items() if value is not None}
    data |= {"sample": context["sample"].text, "action": "save", **changes}
    return admin.post(f"/connect/{account.pk}/mapping/", data)


def reading_of(account):
    poll_all()
    return Account.objects.get(pk=account.pk).state.reading


def test_only_admins_may_open_these_pages(client, db):
    account = make_account()
    client.force_login(make_user(Role.OPERATOR), "django.contrib.auth.backends.ModelBackend")
    own = [f"/connect/{account.pk}/{page}" for page in ("", "mapping/", "key/", "overage/")]
    for path in ("/connect/", "/providers/", f"/providers/{account.provider_id}/", *own):
        assert client.post(path).status_code == 403


@pytest.mark.parametrize("layout", ["nested", "parallel", "flat", "list"])
def test_saving_the_form_untouched_stores_what_was_proposed(admin, vendor, layout):
    acme = watch(vendor, layout=layout, overage=True, used={"search": 1200})
    proposed = run_test(admin, acme.row).context["sample"].proposal.mapping
    assert submit(admin, acme.row, {}).status_code == 302
    assert Provider.objects.get().mapping == proposed.to_json()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"usage_url": "http://example.invalid"}, "unencrypted"),
        ({"usage_url": "http://127.0.0.1:9/v1/usage?api_key=x"}, "Take the key out"),
        ({"name": "TAKEN"}, "name exists"),
        ({"key": "two words"}, "no space"),
        ({"key": "sk-listed-already"}, "belongs to the account taken"),
    ],
)
def test_a_faulty_account_is_refused_whole_and_its_key_is_not_echoed(admin, change, cause):
    make_account("taken", key="sk-listed-already")
    data = NEW | {"usage_url": "http://127.0.0.1:8", "key": "sk-marker-12345"} | change
    page = admin.post("/connect/", data).text
    assert cause in page
    assert data["key"] not in page
    assert (Account.objects.count(), Provider.objects.count()) == (1, 1)


def test_accounts_at_one_address_share_a_provider(admin):
    first = make_account("first")
    admin.post("/connect/", NEW | {"usage_url": "http://127.0.0.1:9/", "key": "sk-second"})
    admin.post("/connect/", {"name": "third", "existing": first.provider_id, "key": "sk-third"})
    assert first.provider.accounts.count() == 3


def test_a_mistyped_key_is_explained_not_resent_unasked_and_replaced(admin, vendor):
    acme = vendor.add("acme")
    account = make_account(url=vendor.usage_url, key="sk-mistyped-key")
    assert "invalid_api_key" in run_test(admin, account).text
    assert ", load" not in admin.get(f"/connect/{account.pk}/").text
    admin.post(f"/connect/{account.pk}/key/", {"key": acme.key})
    assert "Connected" in run_test(admin, account).text
    assert ApiKey.objects.count() == 1


def test_a_key_that_once_worked_stays_in_the_inventory(admin, vendor):
    acme = watch(vendor)
    poll_all()
    acme.revoke()
    poll_all()
    admin.post(f"/connect/{acme.row.pk}/key/", {"key": vendor.add_key(acme)})
    assert [key.status for key in ApiKey.objects.order_by("pk")] == ["rejected", "active"]


def test_a_test_obeys_retry_after(admin, vendor):
    """P1"""
    acme = watch(vendor)
    acme.fail("rate_limit_exceeded", retry_after=3600)
    assert "asks for 3,600 s" in run_test(admin, acme.row).text
    assert "Nothing was sent" in run_test(admin, acme.row).text
    assert acme.polls == 1


@pytest.mark.parametrize("body", ["<script>{key}", '{{"<script>\\ud800": "{key}", "n": NaN}}'])
def test_the_response_stays_text_and_holds_no_key(admin, vendor, body):
    """S2, S4"""
    acme = watch(vendor)
    acme.reply(200, body.format(key=acme.key))
    page = run_test(admin, acme.row).text
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert acme.key not in page


def test_a_mapping_that_does_not_read_the_response_is_not_saved(admin, vendor):
    page = submit(admin, watch(vendor).row, {"quota-0-limit": "typo"}).text
    assert "typo (search) is missing" in page
    assert Provider.objects.get().mapping is None


def test_a_mistyped_field_is_not_taken_for_one_that_the_plan_lacks(admin, vendor):
    acme = watch(vendor)
    acme.reply(200, QUOTAS)
    page = submit(admin, acme.row, {"spend": "overage.typo", "unit": "major"}).text
    assert "overage.typo is missing" in page
    assert Provider.objects.get().mapping is None


def test_saving_accepts_that_an_account_has_lost_a_quota_which_others_keep(admin, vendor):
    acme = watch(vendor)
    acme.reply(200, QUOTAS | {"answers": {"used": 1, "limit": 2}})
    poll_all()
    acme.reply(200, QUOTAS, times=None)
    assert list(reading_of(acme.row).quotas) == ["search", "answers"]
    assert "Not in this account&#x27;s response" in run_test(admin, acme.row).text
    submit(admin, acme.row, {})
    assert list(reading_of(acme.row).quotas) == ["search"]
    assert Account.objects.get().state.error_code == ""
    assert len(Provider.objects.get().mapping["quotas"]) == 2


def test_spend_in_an_unknown_unit_is_not_called_unreported(admin, vendor):
    acme = watch(vendor)
    acme.reply(200, QUOTAS | {"overage_amount": 763})
    assert ("Spend", "Not mapped yet") in run_test(admin, acme.row).context["preview"].details


def test_a_new_quota_is_offered_and_can_be_tracked(admin, vendor):
    acme = watch(vendor)
    acme.reply(200, QUOTAS)
    poll_all()
    acme.reply(200, QUOTAS | {"exports": {"used": 1, "limit": 2}}, times=None)
    assert "not tracked: exports" in run_test(admin, acme.row).text
    submit(admin, acme.row, {"quota-1-wanted": "on"})
    assert list(reading_of(acme.row).quotas) == ["search", "exports"]


def test_overage_that_appears_after_saving_is_read_but_a_cleared_field_is_not(admin, vendor):
    acme = watch(vendor)
    acme.reply(200, QUOTAS | {"overage_cap_cents": 2000})
    submit(admin, acme.row, {"cap": ""})
    acme.reply(200, QUOTAS | {"overage_cap_cents": 2000, "overage_amount_cents": 763})
    overage = reading_of(acme.row).overage
    assert (overage.spend, overage.cap) == (Decimal("7.63"), None)


def test_moving_a_provider_is_confirmed_first_and_needs_the_key_again(admin, vendor):
    acme = vendor.add("acme")
    account = make_account(key=acme.key)
    path, moved = f"/providers/{account.provider_id}/", NEW | {"usage_url": vendor.usage_url}
    assert "Not saved yet" in admin.post(path, moved).text
    assert Provider.objects.get().usage_url != vendor.usage_url
    admin.post(path, moved | {"confirm_move": "on"})
    assert "No key to test" in run_test(admin, account).text
    assert acme.polls == 0
    admin.post(f"/connect/{account.pk}/key/", {"key": acme.key})
    assert "Connected" in run_test(admin, account).text
    assert vendor.usage_url in admin.get("/providers/").text


def test_terms_entered_by_hand_complete_the_reading(admin, vendor):
    acme = watch(vendor)
    acme.reply(200, QUOTAS | {"overage_cents": 763}, times=None)
    poll_all()
    terms = {"overage_enabled": "true", "cap": "999.99", "currency": "eur", "price-search": "0.002"}
    admin.post(f"/connect/{acme.row.pk}/overage/", terms)
    overage = reading_of(acme.row).overage
    assert (overage.enabled, overage.cap, overage.currency) == (True, Decimal("999.99"), "EUR")
    assert Account.objects.get().prices == {"search": Decimal("0.002")}
