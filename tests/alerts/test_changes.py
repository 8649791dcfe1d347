"""What people are told when the terms change under an open alert."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from dashboard import pipeline
from dashboard.alerts import ledger, outbox, retention
from dashboard.alerts.models import Alert, Delivery, Silence
from dashboard.core.rules import Firing, Kind
from dashboard.core.states import State
from tests.alerts.raising import clear, fire
from tests.factories import make_account, make_channel, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def events():
    return [each.notice.event for each in Delivery.objects.order_by("pk")]


def test_a_cap_that_is_reached_says_what_cap_would_last(vendor, climb, smtp):
    assert len(climb(watch(vendor, overage=True, cap="1"), 1100)) == 1
    assert "would last the month" in Alert.objects.get(kind=Kind.CAP_LEVEL).body


def test_a_refund_at_the_cap_does_not_block_twice(vendor, climb):
    acme = watch(vendor, overage=True, cap="1")
    assert len(climb(acme, 1100, 1099, 1100)) == 1


def test_turning_overage_off_blocks_and_resolves_nothing(vendor, climb, smtp):
    acme = watch(vendor, overage=True, cap="1")
    climb(acme, 1085)
    acme.overage = False
    [subject] = climb(acme, 1085)
    assert "Blocked" in subject and "Resolved" not in smtp.messages[-1].text
    assert Alert.objects.get(kind=Kind.CAP_LEVEL).close_reason == "Overage was turned off."


def test_a_level_that_is_reached_again_after_a_higher_limit_is_news(vendor, climb):
    acme = watch(vendor, overage=True)
    climb(acme, 960)
    acme.limits["search"] = 1150
    assert (len(climb(acme, 960)), len(climb(acme, 1100))) == (0, 1)
    assert Alert.objects.count() == 1


def test_an_end_says_what_the_alert_was(slack):
    make_channel("slack", slack.url)
    clear(fire(make_account()).account)
    assert Delivery.objects.latest("pk").notice.body == (
        "The limit was raised. The alert was “Search at 80%”."
    )


def test_a_worsening_that_a_silence_held_back_is_not_called_a_reminder(slack, clock):
    make_channel("slack", slack.url)
    alert = fire(make_account())
    outbox.deliver_due()
    Silence.objects.create(reason="Reindex", ends_at=timezone.now() + timedelta(days=1))
    fire(alert.account, 95, State.CRITICAL)
    clock(seconds=86400)
    pipeline.sweep()
    assert [each.notice.event for each in alert.deliveries.order_by("pk")] == ["opened", "worsened"]


def test_a_reading_stored_just_after_its_month_ended_tells_nobody(slack):
    make_channel("slack", slack.url)
    verdict = Firing(Kind.QUOTA_LEVEL, "search", State.WARNING, "t", "b", Decimal(80))
    ledger.apply([ledger.Finding(make_account().pk, verdict, timezone.now())], timezone.now())
    assert events() == []


def test_another_install_with_the_same_ids_has_other_incidents(pagerduty, clock):
    make_channel("pagerduty", pagerduty.key)
    ours = fire(make_account())
    outbox.deliver_due()
    clock(seconds=1)
    Delivery.objects.all().delete()
    Alert.objects.filter(pk=ours.pk).update(opened_at=timezone.now())
    pipeline.sweep()
    outbox.deliver_due()
    assert len(pagerduty.incidents) == 2


def test_an_alert_is_forgotten_400_days_after_it_closes(slack, clock):
    make_channel("slack", slack.url)
    clear(fire(make_account("over")).account)
    lasting = fire(make_account("lasting"))
    clock(seconds=399 * 86400)
    assert retention.prune(timezone.now()) == 0
    clock(seconds=2 * 86400)
    assert retention.prune(timezone.now()) == 3
    assert Alert.objects.get() == Delivery.objects.get().alert == lasting
