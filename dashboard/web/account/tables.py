"""The numbers behind the charts: as downloads, and as the table of monthly totals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from dashboard.core import wording
from dashboard.core.readings import OVERAGE, Meter
from dashboard.usage import series
from dashboard.usage.models import Month
from dashboard.web.account.history import MeterHistory

Lines = Iterator[tuple[object, ...]]


@dataclass(frozen=True, slots=True)
class Download:
    columns: tuple[str, ...]
    lines: Callable[[MeterHistory, datetime], Lines]


def _cumulative(history: MeterHistory, now: datetime) -> Lines:
    currency = history.currency
    for each in history.samples:
        yield each.at, each.used, each.limit, currency, each.after_gap, None, None, None
    for at, projected, low, high in history.curve:
        yield at, None, None, currency, None, projected, low, high


def _daily(history: MeterHistory, now: datetime) -> Lines:
    for each in history.days:
        yield each.day, each.used, history.currency, each.partial, each.start, each.end


def _monthly(history: MeterHistory, now: datetime) -> Lines:
    for start, rows in history.months.items():
        for row in rows:
            yield (
                f"{start:%Y-%m}",
                row.used,
                row.limit,
                row.currency,
                row.last_at,
                _remark(row, now),
            )
        if not rows:
            yield f"{start:%Y-%m}", None, None, None, None, "not tracked"


DOWNLOADS = {
    "cumulative": Download(
        ("time", "used", "limit", "currency", "after_gap", "projected", "low", "high"), _cumulative
    ),
    "daily": Download(("day", "used", "currency", "partial", "from", "to"), _daily),
    "monthly": Download(("month", "used", "limit", "currency", "last_read", "note"), _monthly),
}


def totals(
    histories: Sequence[MeterHistory], now: datetime
) -> list[tuple[datetime, list[tuple[str, str]]]]:
    """Newest month first, with each meter's total and a remark on it."""
    starts = reversed(histories[0].months) if histories else ()
    return [(start, [_cell(each.months[start], now) for each in histories]) for start in starts]


def usage(row: Month) -> str:
    """History does not say whether overage was on, so a missing cap is not worth a remark."""
    if row.meter == OVERAGE and row.limit is None:
        return wording.money(row.used, row.currency or None)
    return wording.usage(row.meter, Meter(row.used, row.limit), row.currency or None)


def _cell(rows: list[Month], now: datetime) -> tuple[str, str]:
    if not rows:
        return "", "not tracked"
    return "; ".join(map(usage, rows)), _remark(rows[-1], now)


def _remark(row: Month, now: datetime) -> str:
    if series.read_early(row, now):
        return f"last read {wording.instant(row.last_at)}"
    return "so far" if row.period_end > now else ""
