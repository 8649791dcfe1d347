"""Delivery with real threads, connections and processes."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.utils import timezone

from dashboard.alerts import outbox, routing
from dashboard.alerts.models import Delivery
from tests.alerts.raising import clear, fire
from tests.factories import make_account, make_channel
from tests.fixtures.installs import import_accounts
from tests.running import wait_for


def deliver():
    try:
        outbox.deliver_due()
    finally:
        connection.close()


@pytest.mark.django_db(transaction=True)
def test_many_workers_send_each_message_once_and_at_slacks_pace(slack):
    """D1"""
    make_channel("slack", slack.url)
    together = threading.Barrier(6, timeout=30)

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


@pytest.mark.django_db(transaction=True)
def test_an_alert_that_is_closing_is_not_announced_without_its_end(slack):
    alert = fire(make_account())
    make_channel("slack", slack.url)

    def announce():
        routing.announce(timezone.now())
        connection.close()

    with ThreadPoolExecutor(1) as worker, transaction.atomic():
        clear(alert.account)
        worker.submit(announce).result(timeout=30)
    assert not Delivery.objects.exists()


def test_an_alert_outlives_its_worker_and_is_not_repeated_after_a_restart(install, vendor, webhook):
    """A5, A11"""
    acme = vendor.add("acme", used={"search": 850})
    webhook.hang()
    with install.database():
        import_accounts(install, vendor)
        install.run("add_channel", "webhook", webhook.url)
        with install.up() as up:
            up.wait_for(lambda: webhook.attempts)
            os.kill(up.pid("worker"), signal.SIGKILL)
            assert install.query("SELECT status FROM alerts_delivery") == [("pending",)]
            end_leases(install)
            up.wait_for(lambda: install.query("SELECT status FROM alerts_delivery") == [("sent",)])
        assert len({post.headers["webhook-id"] for post in webhook.attempts}) == 1

        install.query("DROP SCHEMA pgmq CASCADE")
        end_leases(install)
        acme.used["search"], polls = 860, acme.polls
        with install.up() as up:
            up.wait_for(lambda: acme.polls >= polls + 2)
            acme.used["search"] = 960
            up.wait_for(lambda: len(webhook.notices) > 1)
    assert [notice["title"][-5:] for notice in webhook.notices] == ["(85%)", "(96%)"]


def end_leases(install):
    """Instead of waiting for a dead process's leases to run out."""
    for table in ("alerts_channel", "usage_accountstate"):
        install.query(f"UPDATE {table} SET leased_until = leased_until - interval '1 hour'")
