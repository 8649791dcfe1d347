"""Whether the scheduler is alive: beat, the broker and a worker must all be for a tick to run."""

from datetime import datetime, timedelta

from dashboard.usage import sql
from dashboard.usage.models import Pulse

LATE_AFTER = timedelta(seconds=30)
BEAT = "INSERT INTO {table} SELECT * FROM {rows} ON CONFLICT (id) DO UPDATE SET at = excluded.at"


def beat(now: datetime) -> None:
    sql.write(Pulse, BEAT, [{"id": 1, "at": now}])


def last() -> datetime | None:
    return Pulse.objects.values_list("at", flat=True).first()


def is_alive(now: datetime) -> bool:
    return Pulse.objects.filter(at__gt=now - LATE_AFTER).exists()
