"""The heartbeat is pinged only while polling and delivery work."""

import pytest
from django.utils import timezone

from dashboard.alerts.heartbeat import ping
from dashboard.usage import pulse
from tests.factories import make_channel, poll_all, watch

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


@pytest.fixture
def beats(heartbeat):
    def beats(scheduler_alive=True):
        before = len(heartbeat.attempts)
        if scheduler_alive:
            poll_all()
            pulse.beat(timezone.now())
        ping(timezone.now())
        return len(heartbeat.attempts) > before

    return beats


def test_it_stops_with_the_scheduler(beats, clock):
    assert beats()
    clock(seconds=60)
    assert not beats(scheduler_alive=False)


def test_it_stops_while_no_account_can_be_read(beats, clock, vendor, smtp):
    make_channel("email", "ops@example.com")
    acme = watch(vendor)
    assert beats()
    acme.fail("quota_service_unavailable", times=None)
    clock(seconds=400)
    assert not beats()
    acme.recover()
    clock(seconds=400)
    assert beats()


def test_it_stops_while_a_channel_keeps_failing(beats, clock, vendor, slack):
    make_channel("slack", slack.url)
    watch(vendor, used={"search": 850})
    slack.fail(500, times=2)
    outcomes = []
    for _ in range(3):
        outcomes.append(beats())
        clock(seconds=601)
    assert outcomes == [True, False, True]


def test_it_stops_when_there_is_an_alert_and_no_channel(beats, vendor):
    watch(vendor, used={"search": 850})
    assert not beats()


def test_a_failing_monitor_is_logged_without_its_url(beats, heartbeat, short_deadline, caplog):
    heartbeat.fail(404, heartbeat.url)
    heartbeat.drip()
    assert beats() and beats()
    assert "404" in caplog.text and "timed out" in caplog.text
    assert "marker" not in caplog.text
