"""Celery supplies the clock and the workers. A message carries no data, so one that is lost or
doubled does no harm."""

import logging

from django.utils import timezone

from dashboard import pipeline
from dashboard.alerts import outbox
from dashboard.celery import app
from dashboard.usage import pulse

logger = logging.getLogger(__name__)


@app.task
def tick() -> None:
    now = timezone.now()
    pulse.beat(now)
    if outbox.has_work(now):
        hasten_delivery()
    pipeline.poll(hasten_delivery)


@app.task
def sweep() -> None:
    if pipeline.sweep():
        hasten_delivery()
    pipeline.learn()


@app.task
def tidy() -> None:
    pipeline.tidy()


@app.task
def deliver() -> None:
    outbox.deliver_due()


def hasten_delivery() -> None:
    """Never raises: the caller may hold answers that it has yet to store."""
    try:
        deliver.apply_async(retry=False)
    except Exception:
        logger.warning("The broker did not answer; the next tick delivers the alert.")
