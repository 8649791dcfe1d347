"""Prometheus's time for the queries behind our pages, over a backfilled history."""

import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path

import httpx

from benchmarks.rig.meters import median_seconds, milliseconds
from benchmarks.speed import figures
from benchmarks.speed.peer import PROMTOOL, running_prometheus
from dashboard.core.periods import month_of

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
DAYS, RECENT_DAYS = 400, 31
BACKFILL_SECONDS = 150
FIRST_HUNDRED, EVERYONE = '{account=~"account-000.."}', ""


def measure(accounts):
    """Nothing, if the backfill takes too long."""
    now = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    with tempfile.TemporaryDirectory(prefix="quotaboard-peer-") as name:
        folder = Path(name)
        try:
            _backfill(folder, accounts, now)
        except subprocess.TimeoutExpired:
            return {}
        with (
            running_prometheus(folder, {}, "--storage.tsdb.retention.time=2y") as (_, address),
            httpx.Client(
                base_url=f"http://{address}/api/v1/", trust_env=False, timeout=120
            ) as http,
        ):
            return {
                row: milliseconds(median_seconds(partial(_ask, http, queries)))
                for row, queries in _questions(now).items()
            }


def _questions(now):
    month_ends = (min(month_of(now, -back).end - HOUR, now) for back in range(12))
    closing = f"last_over_time(vendor_quota_used{FIRST_HUNDRED}[2d])"
    return {
        figures.OVERVIEW: [*_status(FIRST_HUNDRED, now), _sparklines(FIRST_HUNDRED, now)],
        figures.EVERY_OVERVIEW: [*_status(EVERYONE, now), _sparklines(EVERYONE, now)],
        figures.EVERY_STATUS: _status(EVERYONE, now),
        # Months differ in length, so no one range query gives their ends.
        figures.MONTHS: [_instant(closing, end) for end in month_ends],
        figures.STATUS: _status(FIRST_HUNDRED, now),
    }


def _status(chosen, now):
    left = int((month_of(now).end - now).total_seconds())
    return [
        _instant(f"vendor_quota_used{chosen}", now),
        _instant(f"vendor_quota_limit{chosen}", now),
        _instant(f"predict_linear(vendor_quota_used{chosen}[7d], {left})", now),
    ]


def _sparklines(chosen, now):
    span = {"start": (now - 29 * DAY).timestamp(), "end": now.timestamp(), "step": "1d"}
    # Several times quicker than increase(), which reads every sample.
    daily = f"vendor_quota_used{chosen} - vendor_quota_used{chosen} offset 1d"
    return "query_range", {"query": daily, **span}


def _instant(query, at):
    return "query", {"query": query, "time": at.timestamp()}


def _ask(http, queries):
    for path, parameters in queries:
        answer = http.get(path, params=parameters).raise_for_status()
        assert b'"account"' in answer.content, parameters


def _backfill(folder, accounts, now):
    daily = [now - back * DAY for back in range(DAYS, RECENT_DAYS, -1)]
    hourly = [now - back * HOUR for back in range(RECENT_DAYS * 24, -1, -1)]
    minutely = [now - back * MINUTE for back in range(RECENT_DAYS * 24 * 60, -1, -1)]
    _load(folder, _samples(accounts, daily))
    _load(folder, _samples(accounts[:100], minutely), _limits(accounts, now))
    _load(folder, _samples(accounts[100:], hourly))


def _load(folder, *lines):
    path = folder / "history.txt"
    with path.open("w") as file:
        file.writelines(chain(*lines, ["# EOF\n"]))
    # promtool reads the whole file again for each block, so blocks are made long.
    command = [PROMTOOL, "tsdb", "create-blocks-from", "--max-block-duration=1500h", "openmetrics"]
    subprocess.run(
        [*command, path, folder / "data"],
        check=True,
        stdout=subprocess.DEVNULL,
        timeout=BACKFILL_SECONDS,
    )


def _series(accounts):
    return {
        f'{{account="{account["name"]}",quota="{quota}"}}': limit or 100_000
        for account in accounts
        for quota, limit in account["limits"].items()
    }


def _samples(accounts, moments):
    """Counters that climb evenly to half of their limits, and start again each month."""
    limits = _series(accounts)
    for at in moments:
        share, stamp = (at - month_of(at).start) / (62 * DAY), int(at.timestamp())
        for labels, limit in limits.items():
            yield f"vendor_quota_used{labels} {int(limit * share)} {stamp}\n"


def _limits(accounts, now):
    for labels, limit in _series(accounts).items():
        yield f"vendor_quota_limit{labels} {limit} {int(now.timestamp())}\n"
