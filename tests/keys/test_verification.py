from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import ApiKey
from dashboard.keys import lifecycle, verification
from tests.factories import at, make_key, poll_all, watch


@pytest.fixture
def acme(db, vendor, time_machine):
    time_machine.move_to(at("2027-01-10 09:00"))
    return watch(vendor)


@pytest.fixture
def after(time_machine):
    def run(**span):
        time_machine.shift(timedelta(**span))
        verification.verify_due(timezone.now())

    return run


def test_each_key_is_verified_once_a_day_and_one_of_an_account_at_a_time(acme, vendor, after):
    make_key(acme.row, vendor.add_key(acme), "spare")
    after(minutes=1)
    assert acme.polls == 0
    after(days=1)
    assert acme.polls == 1
    after(minutes=1)
    after(hours=23)
    assert acme.polls == 2
    assert not ApiKey.objects.filter(verified_at=None).exists()
    after(hours=2)
    assert acme.polls == 3


def test_another_accounts_key_is_accepted_with_a_warning(acme, vendor):
    poll_all()
    acme.used["search"] = 20
    assert verification.verify(make_key(acme.row, vendor.add_key(acme))).as_hoped
    stranger = vendor.add("other", used={"search": 700})
    result = verification.verify(make_key(acme.row, stranger.key))
    assert not result.as_hoped
    assert "search as 700 of 1,000, and acme was just at 0 of 1,000" in result.sentence


def test_a_rejected_key_is_parked_and_sent_again_only_when_asked(acme, after):
    acme.fail("invalid_api_key")
    after(days=1)
    after(days=2)
    assert (acme.polls, ApiKey.objects.get().status) == (1, "rejected")
    verification.request(ApiKey.objects.all())
    after(minutes=1)
    assert (acme.polls, ApiKey.objects.get().status) == (2, "active")


def test_a_key_parked_by_a_poll_is_not_sent_again_even_once_retired(acme, after):
    acme.fail("key_limit_reached")
    poll_all()
    after(days=1)
    lifecycle.retire(ApiKey.objects.all())
    after(days=1)
    assert (acme.polls, ApiKey.objects.get().status) == (1, "retired")


def test_retry_after_holds_back_even_a_requested_check(acme, after):
    acme.fail("rate_limit_exceeded", retry_after=7200)
    after(days=1)
    verification.request(ApiKey.objects.all())
    after(minutes=119)
    assert "asked us to wait" in verification.verify(ApiKey.objects.get()).sentence
    assert acme.polls == 1
    after(minutes=5)
    assert acme.polls == 2


def test_a_request_that_the_vendor_calls_invalid_is_not_repeated(acme, after):
    acme.fail("invalid_request")
    after(days=1)
    after(days=2)
    assert (acme.polls, ApiKey.objects.get().verify_error) == (1, "invalid_request")


def test_a_retired_key_is_confirmed_revoked_by_the_vendors_401_alone(acme, after):
    lifecycle.retire(ApiKey.objects.all())
    after(days=1)
    acme.reply(401, "<html>Sign in to the proxy</html>")
    after(days=1, minutes=1)
    assert (acme.polls, ApiKey.objects.get().status) == (2, "retired")
    acme.revoke()
    after(days=1, minutes=1)
    key = ApiKey.objects.get()
    assert (key.status, key.encrypted_secret) == ("revoked", "")


def test_a_401_proves_nothing_where_no_key_has_ever_worked(acme):
    acme.fail("invalid_api_key", times=None)
    poll_all()
    lifecycle.retire(ApiKey.objects.all())
    assert "rejects" in verification.verify(ApiKey.objects.get()).sentence
    assert ApiKey.objects.get().status == "retired"
