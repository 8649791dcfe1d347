"""The database goes away between an answer and its record, for longer than any lease."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import OperationalError, connection

from dashboard import pipeline, tasks
from dashboard.alerts import outbox
from dashboard.alerts.models import Delivery
from dashboard.usage import sql
from dashboard.usage.outages import outlast
from tests.alerts.raising import fire
from tests.factories import make_account, make_channel, status_of, watch

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def outage(clock):
    """Ends our connection once `answered()`. A minute passes, and another thread runs `rival`."""

    @contextmanager
    def outage(answered, rival):
        struck = []

        def strike(execute, statement, parameters, many, context):
            if answered() and not struck:
                struck.append(statement)
                clock(seconds=60)
                with ThreadPoolExecutor(1) as other:
                    other.submit(lambda: (rival(), sql.release_connection())).result()
                execute("SELECT pg_terminate_backend(pg_backend_pid())", None, False, context)
            return execute(statement, parameters, many, context)

        with connection.execute_wrapper(strike):
            yield
        assert struck

    return outage


def test_the_vendors_retry_after_outlasts_an_outage(vendor, clock, outage):
    acme = watch(vendor)
    acme.fail("rate_limit_exceeded", retry_after=3600)

    def poll():
        pipeline.poll(lambda: None, [acme.row.pk])

    with outage(lambda: acme.polls, rival=poll):
        poll()
    poll()
    assert acme.polls == 1
    clock(seconds=3600)
    poll()
    assert acme.polls == 2


@pytest.mark.parametrize("throttled", [False, True])
def test_a_channels_answer_outlasts_an_outage(slack, clock, outage, throttled):
    slack.interval = 0
    slack.throttle(3600, times=int(throttled))
    make_channel("slack", slack.url)
    fire(make_account())
    with outage(lambda: slack.attempts, rival=outbox.deliver_due):
        outbox.deliver_due()
    clock(seconds=60)
    outbox.deliver_due()
    assert len(slack.attempts) == 1
    assert Delivery.objects.get().status == ("pending" if throttled else "sent")


def test_an_error_that_is_no_outage_is_not_retried():
    def write():
        with connection.cursor() as cursor:
            cursor.execute("DO $$ BEGIN RAISE disk_full; END $$")

    with pytest.raises(OperationalError, match="disk_full"):
        outlast(write)


def test_a_broker_that_is_down_costs_no_reading(vendor, slack, monkeypatch):
    def refuse(**_):
        raise ConnectionError

    monkeypatch.setattr(tasks.deliver, "apply_async", refuse)
    make_channel("slack", slack.url)
    watch(vendor, "quick", used={"search": 900})
    slow = watch(vendor, "slow", used={"search": 7})
    slow.reply(delay=0.3)
    tasks.tick()
    assert status_of(slow.row).reading.quotas["search"].used == 7
