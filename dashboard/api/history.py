"""What accounts have used: by month, by day, and reading by reading."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import cast

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from ninja import Field, Query, Router, Schema

from accounts.models import Account
from dashboard.api.replies import PROBLEMS, Name, Paging, find_account, reply
from dashboard.core import document
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import OVERAGE
from dashboard.usage import series, status
from dashboard.usage.models import Month, Snapshot

router = Router(tags=["history"])


class Counter(Schema):
    """For the meter `overage` these are spend and cap, as decimal strings."""

    meter: str
    used: float | str
    limit: float | str | None


class MonthTotal(Counter):
    start: datetime
    currency: str | None
    last_read_at: datetime
    read_early: bool


class AccountMonths(Schema):
    name: str
    months: list[MonthTotal]


class Months(Schema):
    count: int
    accounts: list[AccountMonths]


class DayTotal(Counter):
    day: date
    day_use: float | str | None
    partial: bool
    last_read_at: datetime


class Days(Schema):
    days: list[DayTotal]


class Reading(Schema):
    at: datetime
    unpolled_since: datetime | None
    meters: list[Counter]


class Snapshots(Schema):
    count: int
    snapshots: list[Reading]


class InMonth(Schema):
    month: str | None = Field(None, pattern=r"^2[0-9]{3}-(0[1-9]|1[0-2])$", examples=["2027-01"])

    @property
    def period(self) -> Period:
        if self.month is None:
            return month_of(timezone.now())
        return month_of(datetime.strptime(self.month, "%Y-%m").replace(tzinfo=UTC))


class MonthsChoice(InMonth, Paging):
    account: Name | None = None
    limit: int = Field(100, ge=1, le=1000)
    months: int = Field(12, ge=1, le=36)


class DaysChoice(InMonth):
    account: Name


class SnapshotsChoice(DaysChoice, Paging):
    pass


@router.get("/history/months", response={200: Months, **PROBLEMS})
def list_months(request: HttpRequest, choice: Query[MonthsChoice]) -> HttpResponse:
    """Totals for the months up to `month`, paged by account. One that was not tracked is absent."""
    now, accounts = timezone.now(), Account.objects.order_by(*status.BY_NAME)
    if choice.account:
        accounts = accounts.filter(pk=find_account(choice.account).pk)
    names = dict(accounts.values_list("pk", "name")[choice.span])
    months = defaultdict(list)
    # Tuples with a Month's attributes, at a third of its cost.
    rows = series.monthly(list(names), choice.period, choice.months).values_list(named=True)
    for row in cast(Iterable[Month], rows):
        months[row.account_id].append(
            _counter(row.meter, row.used, row.limit)
            | {
                "start": document.moment(row.period_start),
                "currency": row.currency or None,
                "last_read_at": document.moment(row.last_at),
                "read_early": series.read_early(row, now),
            }
        )
    page = [{"name": name, "months": months[pk]} for pk, name in names.items()]
    return reply({"count": accounts.count(), "accounts": page})


@router.get("/history/days", response={200: Days, **PROBLEMS})
def list_days(request: HttpRequest, choice: Query[DaysChoice]) -> HttpResponse:
    """Each day's closing count, and its own net use. A day with no reading is absent."""
    days = []
    for meter, rows in series.days(find_account(choice.account).pk, choice.period).items():
        uses = {each.day: each for each in series.daily_use(rows)}
        for row in rows:
            use = uses.get(row.day)
            days.append(
                _counter(meter, row.used, row.limit)
                | {
                    "day": row.day,
                    "day_use": _amount(meter, use.used if use else None),
                    "partial": use is None or use.partial,
                    "last_read_at": document.moment(row.last_at),
                }
            )
    return reply({"days": days})


@router.get("/history/snapshots", response={200: Snapshots, **PROBLEMS})
def list_snapshots(request: HttpRequest, choice: Query[SnapshotsChoice]) -> HttpResponse:
    """Readings that are still kept, oldest first. Each held until the next, unless that one
    says since when the account was not polled."""
    account, period = find_account(choice.account), choice.period
    kept = Snapshot.objects.filter(account=account, at__gte=period.start, at__lt=period.end)
    page = [
        {
            "at": document.moment(each.at),
            "unpolled_since": document.moment(each.unpolled_since),
            "meters": [_counter(name, *pair) for name, pair in each.counters.items()],
        }
        for each in kept.order_by("at")[choice.span]
    ]
    return reply({"count": kept.count(), "snapshots": page})


def _counter(meter: str, used: Decimal, limit: Decimal | None) -> document.Json:
    return {"meter": meter, "used": _amount(meter, used), "limit": _amount(meter, limit)}


def _amount(meter: str, value: Decimal | None) -> float | str | None:
    return document.money(value) if meter == OVERAGE else document.amount(value)
