"""Whoever was woken by an alert hears when it no longer needs them."""

from decimal import Decimal

import pytest

from accounts.models import Account, ApiKey
from dashboard.alerts.models import Alert
from dashboard.core.states import State
from tests.factories import make_channel, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def test_turning_overage_on_ends_the_page_and_off_again_pages_anew(vendor, climb, pagerduty):
    make_channel("pagerduty", pagerduty.key, min_severity=State.CRITICAL)
    acme = watch(vendor)
    climb(acme, 1000)
    acme.overage = True
    [eased] = climb(acme, 1000, 1000)
    assert "Eased to warning: acme · Search: 1,000 of 1,000" in eased
    assert pagerduty.incidents == {}
    acme.overage = False
    [again] = climb(acme, 1000)
    assert "Blocked" in again and len(pagerduty.incidents) == 1
    assert Alert.objects.count() == 1


def test_a_raised_cap_ends_every_page(vendor, climb, pagerduty):
    make_channel("pagerduty", pagerduty.key, min_severity=State.BLOCKED)
    acme = watch(vendor, overage=True, cap="1")
    climb(acme, 1100)
    assert pagerduty.incidents
    acme.cap = Decimal(100)
    assert len(climb(acme, 1100, 1101)) == 1
    assert pagerduty.incidents == {}


def test_pausing_an_account_does_not_call_its_key_mended(vendor, climb):
    acme = watch(vendor)
    ApiKey.objects.all().park("invalid_api_key")
    assert len(climb(acme, 1)) == 1
    Account.objects.update(paused=True)
    assert climb(acme, 1) == []
    assert not Alert.objects.open().exists()


def test_a_body_that_stops_saying_that_overage_is_off_eases_nothing(vendor, climb):
    acme = watch(vendor)
    for enabled in (False, None, False):
        acme.reply(200, {"search_used": 1000, "search_limit": 1000, "overage_enabled": enabled})
    assert len(climb(acme, 0, 0, 0)) == 1
    assert Alert.objects.get().state is State.BLOCKED
