"""Celery supplies the clock and the workers. A message carries no data, so one that is lost or
doubled does no harm."""

from django.utils import timezone

from dashboard import pipeline
from dashboard.alerts import outbox
from dashboard.celery import app
from dashboard.usage import pulse


@app.task
def tick() -> None:
    now = timezone.now()
    pulse.beat(now)
    if outbox.has_work(now):
        deliver.delay()
    pipeline.poll(deliver.delay)


@app.task
def sweep() -> None:
    if pipeline.sweep():
        deliver.delay()
    pipeline.learn()


@app.task
def tidy() -> None:
    pipeline.tidy()


@app.task
def deliver() -> None:
    outbox.deliver_due()
