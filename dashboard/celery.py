"""The clock and the queue. Messages carry no data, so a lost or doubled one is harmless."""

import os
import sys
from datetime import UTC, datetime

from celery import Celery
from django.conf import settings

from dashboard.runtime.database import conninfo
from dashboard.runtime.queue import QUEUE

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
TIDY_SECONDS = 60
SHORTEST_EXPIRY = 10  # leaves room for the clocks of two machines to differ
# A tick has a fixed cost, which the accounts that fall due within it share.
TICK_SECONDS = min(5.0, settings.POLL_SECONDS / 2)
INTERVALS = {"tick": TICK_SECONDS, "sweep": settings.SWEEP_SECONDS, "tidy": TIDY_SECONDS}
POSTGRES_BROKER = {
    "broker_url": "pgmq://database",
    "broker_transport": "dashboard.runtime.broker:Transport",
    "broker_transport_options": {
        "conninfo": conninfo(settings.DATABASE_URL),
        "use_notify": True,
        "notify_throttle_interval_ms": 0,
        "wait_time_seconds": 0,
        "polling_interval": 2,
        "visibility_timeout": 60,
    },
}

_import_path = sys.path.copy()
app = Celery("quotaboard", include=["dashboard.tasks"])
sys.path[:] = _import_path  # Celery puts the working directory first, with whatever lies there
app.conf.update(
    {"broker_url": settings.BROKER_URL} if settings.BROKER_URL else POSTGRES_BROKER,
    broker_connection_max_retries=None,
    broker_pool_limit=1,
    task_default_queue=QUEUE,
    task_ignore_result=True,
    worker_pool="threads",
    worker_concurrency=32,
    worker_cancel_long_running_tasks_on_connection_loss=True,  # moot here; Celery warns if unset
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_scheduler="celery.beat:Scheduler",  # in memory: there is nothing to remember
    beat_schedule={
        name: {
            "task": f"dashboard.tasks.{name}",
            "schedule": seconds,
            "last_run_at": LONG_AGO if name == "tick" else None,  # so polling starts at once
            "options": {"expires": max(2 * seconds, SHORTEST_EXPIRY)},
        }
        for name, seconds in INTERVALS.items()
    },
)
app.set_default()  # in every thread
