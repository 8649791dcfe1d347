"""Delivery with real threads, connections and processes."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from dashboard.alerts import outbox
from dashboard.alerts.models import Delivery
from tests.alerts.raising import fire
from tests.factories import make_account, make_channel
from tests.fixtures.installs import import_accounts
from tests.running import MANAGE, wait_for


def deliver():
    try:
        outbox.deliver_due()
    finally:
        connection.close()


@pytest.mark.django_db(transaction=True)
def test_many_workers_send_each_message_once_and_at_slacks_pace(slack):
    """D1"""
    make_channel("slack", slack.url)
    together = threading.Barrier(6)

    def work(_):
        together.wait()
        deliver()

    with ThreadPoolExecutor(6) as workers:
        for name in ("first", "second"):
            fire(make_account(name))
            list(workers.map(work, range(6)))
    assert [post.status for post in slack.attempts] == [200, 200]


@pytest.mark.django_db(transaction=True)
def test_a_silent_mail_server_does_not_delay_slack(slack, smtp):
    """D6"""
    mail = make_channel("email", "ops@example.com")
    make_channel("slack", slack.url)
    smtp.hang()
    fire(make_account())
    with ThreadPoolExecutor(1) as worker:
        sending = worker.submit(deliver)
        slack.wait_for(1)
        smtp.wait_for(1, of="attempts")
        assert mail.deliveries.get().attempts == 0 and not sending.done()
        smtp.drop_connections()
    assert mail.deliveries.get().error == "The mail server hung up."
    wait_for(lambda: deliver() or smtp.messages)
    assert set(Delivery.objects.values_list("status", flat=True)) == {"sent"}


def test_an_alert_outlives_the_process_that_was_sending_it(install, vendor, webhook):
    """A11"""
    vendor.add("acme", used={"search": 850})
    with install.database():
        import_accounts(install, vendor)
        install.run("add_channel", "webhook", webhook.url)
        webhook.hang()
        with subprocess.Popen([*MANAGE, "poll"], env=install.environment()) as doomed:
            try:
                webhook.wait_for(1, timeout=60, of="attempts")
            finally:
                doomed.kill()
        assert install.query("SELECT status FROM alerts_delivery") == [("pending",)]
        # Instead of waiting for the dead process's lease to run out.
        install.query("UPDATE alerts_channel SET leased_until = leased_until - %s", outbox.LEASE)
        install.run("poll")
        assert install.query("SELECT status FROM alerts_delivery") == [("sent",)]
    assert [notice["event"] for notice in webhook.notices] == ["opened"]
    assert len({post.headers["webhook-id"] for post in webhook.attempts}) == 1
