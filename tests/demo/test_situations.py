from dataclasses import replace

import pytest

from dashboard.demo.actor import Actor
from dashboard.demo.cast import CAST
from tests.factories import at

DATES = ["2027-03-01 00:05", "2027-02-15 09:30", "2027-01-31 23:50"]


def played(vendor, name, now):
    [part] = [each for each in CAST if each.name == name]
    actor = Actor(replace(part, months_tracked=0), vendor, at(now))
    list(actor.play_past())
    return actor


def share(actor, quota):
    return actor.customer.used[quota] / actor.customer.limits[quota]


@pytest.mark.parametrize("now", DATES)
def test_the_situations_hold_on_any_date(vendor, now):
    assert share(played(vendor, "search-prod", now), "search") < 0.8
    assert 0.8 <= share(played(vendor, "research-assistant", now), "answers") < 0.95
    assert 0.95 <= share(played(vendor, "news-monitor", now), "search") < 1
    in_overage = played(vendor, "contract-review", now).customer
    assert 0 < in_overage.spend < in_overage.cap
    capped = played(vendor, "bulk-export", now).customer
    assert capped.spend == capped.cap


@pytest.mark.parametrize("now", DATES[:2])
def test_even_a_young_month_has_mishaps_and_a_batch(vendor, now):
    events = played(vendor, "intake-prod", now).traffic.events
    codes = {event.get("code") for event in events}
    assert codes >= {"search_failed", "invalid_request", "document_not_found"}
    assert "failed" in {event.get("job_state") for event in events}
    assert any(event["batch"] for event in played(vendor, "archive-indexer", now).traffic.events)
