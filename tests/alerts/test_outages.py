"""A vendor's outage is one message, however many accounts meet it."""

import pytest

from dashboard import pipeline
from dashboard.alerts import outbox
from dashboard.alerts.models import Alert
from tests.factories import make_channel, watch

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(clock):
    def run(seconds):
        for _ in range(0, seconds, 15):
            pipeline.poll(lambda: None)
            pipeline.sweep()
            outbox.deliver_due()
            clock(seconds=15)

    return run


@pytest.fixture
def accounts(vendor, run):
    """Thirty, which were read once and now fail."""
    accounts = [watch(vendor, f"account-{number}") for number in range(30)]
    run(75)
    for account in accounts:
        account.reply(502, "Bad gateway", times=None)
    return accounts


def test_an_outage_is_one_message_and_so_is_its_end(accounts, smtp, run):
    make_channel("email", "ops@example.com")
    run(450)
    assert (Alert.objects.open().count(), len(smtp.messages)) == (30, 1)
    for account in accounts:
        account.recover()
    run(180)
    assert (Alert.objects.open().count(), len(smtp.messages)) == (0, 2)


def test_it_is_one_incident_until_the_last_account_is_back(accounts, pagerduty, run):
    make_channel("pagerduty", pagerduty.key)
    run(450)
    [incident] = pagerduty.incidents.values()
    assert incident["summary"].endswith("and 29 more")
    for back, still_open in ((accounts[2:], 1), (accounts[:2], 0)):
        for account in back:
            account.recover()
        run(180)
        assert len(pagerduty.incidents) == still_open
    assert len(pagerduty.attempts) == 2
