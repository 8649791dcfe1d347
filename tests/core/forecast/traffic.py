"""Made-up histories. February 2027 starts on a Monday and has 28 days."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from dashboard.core.forecast import Point, learn, look_ahead
from dashboard.core.periods import month_of
from dashboard.core.readings import Meter, Overage, Reading

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
UNREPORTED = Overage()


def feb(day, hour=0, minute=0):
    return datetime(2027, 2, day, hour, minute, tzinfo=UTC)


def steady(_at):
    return 100 / 24


def office(at):
    return 100 if at.weekday() < 5 and 9 <= at.hour < 17 else 0


def history(per_hour, now, days=56, step=HOUR, limit=None):
    """Readings for the last `days`, of a counter that also ran before they began."""
    at, used, points = month_of(now - days * DAY).start, 0.0, []
    while at < now:
        month = month_of(at)
        used = (used if at > month.start else 0) + per_hour(at) * (step / HOUR)
        at += step
        if at >= now - days * DAY:
            points.append(Point(at, month.start, round(used, 6), limit))
    return points


def meter(used, limit):
    return Meter(Decimal(str(used)), None if limit is None else Decimal(limit))


def overage(spend="0", cap="50", enabled=True):
    return Overage(enabled, Decimal(spend), cap and Decimal(cap), "EUR")


def account(overage=UNREPORTED, **quotas):
    return Reading({name: meter(*values) for name, values in quotas.items()}, overage)


def outlook_of(reading, now, rhythm=None, **prices):
    rhythms = dict.fromkeys(reading.quotas, rhythm) if rhythm else {}
    prices = {name: Decimal(price) for name, price in prices.items()}
    return look_ahead(reading, month_of(now), now, rhythms, prices)


def projection(points, limit=None, learned_from=None):
    """As of the last point."""
    learned_from = learned_from or points
    rhythm = learn(learned_from, learned_from[-1].at)
    reading = account(search=(points[-1].used, limit))
    return outlook_of(reading, points[-1].at, rhythm).quotas.get("search")
