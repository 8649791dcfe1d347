"""What holds for any history, however ragged."""

from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest
from pydantic import TypeAdapter

from dashboard.core.forecast import (
    Outlook,
    Point,
    Rhythm,
    curve,
    learn,
    learn_prices,
    look_ahead,
    sentence,
)
from dashboard.core.periods import month_of
from dashboard.core.readings import OVERAGE
from tests.core.forecast.traffic import account, feb, overage

RHYTHMS, OUTLOOK = TypeAdapter(dict[str, Rhythm]), TypeAdapter(Outlook)


def ragged(random, now):
    """Irregular readings with idle spells, spikes, refunds and counters that are set back."""
    at = now - timedelta(days=random.choice([0.1, 2.5, 8, 30, 70]))
    scale, idle = 10 ** random.uniform(-2, 10), random.choice([0, 0.5, 0.98])
    gap, limit = random.choice([1, 1, 7, 24, 200]), random.choice([None, 0, round(scale * 50)])
    used, points = 0, []
    while at <= now:
        start = month_of(at).start
        if (points and points[-1].period_start != start) or random.random() < 0.003:
            used = 0
        change = scale * random.lognormvariate(0, 1.5) * random.choices([1, -0.1], [20, 1])[0]
        used = max(used + round(change) * (random.random() >= idle), 0)
        points.append(Point(at, start, float(used), limit))
        at += timedelta(hours=gap * random.choice([0, 1, 1, random.expovariate(0.5)]))
    return points


@pytest.mark.parametrize("seed", range(120))
def test_any_history_gives_a_forecast_that_makes_sense(seed):
    random = Random(seed)
    learned_at = feb(1) + timedelta(days=random.choice([0, 27.9999, random.uniform(0, 28)]))
    now = learned_at + timedelta(hours=random.choice([0, 0, 1, 50, 900]))
    period = month_of(now)
    history = {name: ragged(random, learned_at) for name in ("search", "answers", OVERAGE)}
    quotas = {name: history[name][-1][2:] for name in ("search", "answers")}
    rhythms = {name: rhythm for name in quotas if (rhythm := learn(history[name], learned_at))}
    prices = {"search": Decimal("0.002"), "answers": Decimal("0.25")} | learn_prices(history)
    reading = account(overage("3.10", random.choice([None, "2", "50", "90000"])), **quotas)

    outlook = look_ahead(reading, period, now, rhythms, prices)

    assert RHYTHMS.validate_json(RHYTHMS.dump_json(rhythms)) == rhythms
    assert OUTLOOK.validate_json(OUTLOOK.dump_json(outlook)) == outlook
    assert sentence(reading, outlook, period, now).endswith(".")
    assert all(price > 0 for price in prices.values())
    for name, meter in reading.meters.items():
        ahead = outlook.spend if name == OVERAGE else outlook.quotas.get(name)
        line = curve(name, reading, period, now, rhythms, prices)
        assert bool(line) == bool(ahead)
        if not ahead:
            continue
        assert line[0] == (now, meter.used, meter.used, meter.used)
        assert line[-1][:2] == (period.end, ahead.projected)
        assert all(list(column) == sorted(column) for column in zip(*line, strict=True))
        assert all(low <= middle <= high for _, middle, low, high in line)
        assert not (ahead.alarming and ahead.safe)
        assert ahead.runs_out_at or not ahead.alarming
        runs_out = bool(meter.limit) and meter.used < meter.limit < ahead.projected
        assert bool(ahead.runs_out_at) == runs_out
        if runs_out:
            assert now <= ahead.runs_out_at < period.end
        if name == OVERAGE:
            assert ahead.lasting_cap > line[-1][3]
        else:
            assert line[-1][2:] == (ahead.low, ahead.high)
