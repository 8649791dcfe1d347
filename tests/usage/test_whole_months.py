"""Seeded months of use, refunds, limit changes and outages, over a year's end."""

import random
from datetime import time, timedelta

import pytest

from dashboard import pipeline
from dashboard.core.periods import month_of
from dashboard.usage import retention, series
from dashboard.usage.models import Day, Month
from tests.factories import at, watch

DAY = timedelta(days=1)
FIRST, DAYS = at("2026-12-01"), 64
CLOSING = time(23, 59, 45)


def moments(dice):
    for day in (FIRST + number * DAY for number in range(DAYS)):
        if day.day == 1:
            yield day + timedelta(seconds=dice.randint(1, 100))
        yield day + timedelta(seconds=dice.randint(200, 86_000))
        yield day + DAY - timedelta(seconds=15)


def play(acme, clock, dice):
    """What the vendor reported at each poll that it answered: {moment: {meter: (used, limit)}}."""
    reported, outage = {}, 0
    for now in moments(dice):
        clock(f"{now:%F %T}")
        for quota in acme.limits:
            if now.time() > time(0, 2):
                acme.used[quota] = max(acme.used[quota] + dice.randint(-20, 60), 0)
            if dice.random() < 0.03:
                acme.limits[quota] = dice.choice([0, 500, 1000, 5000, None])
        if outage := max(outage - 1, 0) or (dice.random() < 0.04) * dice.randint(1, 6):
            acme.fail("quota_service_unavailable")
        else:
            meters = {quota: (acme.used[quota], limit) for quota, limit in acme.limits.items()}
            reported[now] = meters | {"overage": (acme.spend, 500)}
        pipeline.poll(lambda: None, [acme.row.pk])
    return reported


def last_of_each(reported, span):
    return {(span(now), m): pair for now, meters in reported.items() for m, pair in meters.items()}


@pytest.mark.parametrize(("seed", "layout"), [(0, "nested"), (1, "parallel")])
def test_every_daily_and_monthly_figure_is_what_the_vendor_reported(
    db, vendor, clock, seed, layout
):
    clock("2026-12-01")
    acme = watch(vendor, overage=True, cap="500", layout=layout)
    if seed:
        # With no period in the mapping, the clock and the counters must place each reading.
        pipeline.poll(lambda: None, [acme.row.pk])
        acme.row.provider.refresh_from_db()
        del acme.row.provider.mapping["period"]
        acme.row.provider.save()
    reported = play(acme, clock, random.Random(seed))
    by_day = last_of_each(reported, lambda now: now.date())
    by_month = last_of_each(reported, lambda now: month_of(now).start)
    closed = {now.date() for now in reported if now.time() == CLOSING}
    whole_days = {
        (day, meter): used - (0 if day.day == 1 else by_day[day - DAY, meter][0])
        for (day, meter), (used, _) in by_day.items()
        if day in closed and (day.day == 1 or day - DAY in closed)
    }
    assert 40 * 4 < len(whole_days) < DAYS * 4
    assert min(whole_days.values()) < 0

    for _ in ("as recorded", "once thinned"):
        assert {(r.day, r.meter): (r.used, r.limit) for r in Day.objects.all()} == by_day
        assert {
            (r.period_start, r.meter): (r.used, r.limit) for r in Month.objects.all()
        } == by_month
        uses = {
            (use.day, meter): use
            for offset in range(3)
            for meter, rows in series.days(acme.row.pk, month_of(FIRST, offset)).items()
            for use in series.daily_use(rows)
        }
        assert {key: uses[key].used for key in whole_days} == whole_days
        for (_, meter), use in uses.items():
            opening = reported[use.start][meter][0] if use.start in reported else 0
            assert use.used == reported[use.end][meter][0] - opening
        retention.thin(FIRST + 500 * DAY)
