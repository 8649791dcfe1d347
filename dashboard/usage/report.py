"""One month across accounts. The sums are the database's, so that 10,000 accounts stay quick."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import (
    Count,
    DecimalField,
    Exists,
    ExpressionWrapper,
    F,
    Max,
    Min,
    OuterRef,
    Q,
    QuerySet,
    Sum,
)
from django.template.defaultfilters import pluralize

from accounts.models import Account
from dashboard.calls import errors
from dashboard.core.periods import Period, month_of
from dashboard.core.readings import OVERAGE, Meter
from dashboard.core.schedule import stale_after
from dashboard.usage import series
from dashboard.usage.models import AccountState, Month

HABIT_MONTHS = 3
FAR_UNDER = Decimal("0.25")
PERCENT = ExpressionWrapper(F("used") * 100 / F("limit"), DecimalField())


@dataclass(frozen=True, slots=True)
class Line:
    """One meter of one account. `before` is None if the month before was not tracked."""

    account: Account
    row: Month
    before: Decimal | None
    change: Decimal | None
    read_early: bool
    # In a month that is not over: the figure is the last known, not the present one.
    stale: bool

    @property
    def meter(self) -> Meter:
        return Meter(self.row.used, self.row.limit)


@dataclass(frozen=True, slots=True)
class Spend:
    team: str
    currency: str
    amount: Decimal | None
    before: Decimal | None
    change: Decimal | None


@dataclass(frozen=True, slots=True)
class Misfit:
    """A quota that was far under, or used up, month after month."""

    account_id: int
    account: str
    meter: str
    lowest_percent: Decimal
    highest_percent: Decimal


@dataclass(frozen=True)
class Report:
    """`scope` is a condition on `account`, to report on some accounts only."""

    period: Period
    now: datetime
    scope: Q

    @property
    def is_over(self) -> bool:
        return self.period.end <= self.now

    def rows(self, back: int = 0, months: int = 1) -> QuerySet[Month]:
        return Month.objects.filter(
            self.scope,
            period_start__gte=month_of(self.period.start, 1 - back - months).start,
            period_start__lt=month_of(self.period.start, -back).end,
        )

    def accounts(self) -> QuerySet[Account]:
        return Account.objects.filter(Exists(self.rows().filter(account=OuterRef("pk"))))

    def headline(self) -> dict[str, int]:
        """How many accounts were tracked, used up a quota, and were last read early."""
        full = ~Q(meter=OVERAGE) & Q(limit__gt=0, used__gte=F("limit"))
        early = Q(period_end__lte=self.now, last_at__lt=F("period_end") - series.early_margin())
        return self.rows().aggregate(
            tracked=Count("account", distinct=True),
            used_up=Count("account", distinct=True, filter=full),
            read_early=Count("account", distinct=True, filter=early),
        )

    def lines(self, accounts: Sequence[Account]) -> list[Line]:
        by_account = defaultdict(list)
        for row in series.monthly([each.pk for each in accounts], self.period, 2):
            by_account[row.account_id].append(row)
        return [line for each in accounts for line in self._lines(each, by_account[each.pk])]

    def _lines(self, account: Account, rows: list[Month]) -> list[Line]:
        earlier = {(r.meter, r.currency): r.used for r in rows if r.period_start not in self.period}
        lines = []
        for row in sorted(rows, key=lambda row: (row.meter == OVERAGE, row.meter)):
            if row.period_start in self.period:
                before = earlier.get((row.meter, row.currency))
                # A month in progress against a whole one would only mislead.
                whole = row.period_end <= self.now
                change = row.used - before if whole and before is not None else None
                early = series.read_early(row, self.now)
                stale = not whole and self.now - row.last_at > stale_after(settings.POLL_SECONDS)
                lines.append(Line(account, row, before, change, early, stale))
        return lines

    def spend(self, *, by_team: bool) -> list[Spend]:
        """Currencies are never mixed. Amounts in an unknown one are not added up at all."""
        this = Q(period_start__gte=self.period.start)
        rows = self.rows(months=2).filter(meter=OVERAGE).exclude(currency="")
        groups = rows.values("currency", *(["account__team"] if by_team else [])).annotate(
            amount=Sum("used", filter=this),
            before=Sum("used", filter=~this),
            change=F("amount") - F("before"),
        )
        return [
            Spend(
                each.get("account__team", ""),
                *(each["currency"], each["amount"], each["before"]),
                change=each["change"] if self.is_over else None,
            )
            for each in groups.order_by("currency", F("amount").desc(nulls_last=True))
            if each["amount"] or each["before"]
        ]

    def gaps(self) -> list[str]:
        """What the totals leave out, in sentences, so that unknown does not pass for zero."""
        rows = self.rows()
        same_account = rows.filter(account=OuterRef("account"))
        watched = AccountState.objects.filter(
            self.scope, account__paused=False, account__created_at__lt=self.period.end
        )
        past_a_quota = rows.exclude(meter=OVERAGE).filter(used__gt=F("limit"))
        unpriced = past_a_quota.filter(~Exists(same_account.filter(meter=OVERAGE)))
        found: dict[str, QuerySet[Any]] = {
            "had no reading in this month": watched.filter(~Exists(same_account)),
            "went past a quota, but reported no overage spend": unpriced,
            "had overage in an unknown currency": rows.filter(
                meter=OVERAGE, currency="", used__gt=0
            ),
        }
        return [
            f"{count:,} account{pluralize(count)} {what}"
            for what, each in found.items()
            if (count := each.values("account").distinct().count())
        ]

    def top_errors(self) -> list[errors.ErrorCount]:
        """Of all accounts, whatever the scope."""
        return sorted(errors.totals(errors.Scope(self.period)), key=lambda each: -each.count)

    def misfits(self, *, over: bool) -> list[Misfit]:
        """By whole months only. One that was cut short says nothing of being under."""
        under = Q(
            used__lte=ExpressionWrapper(F("limit") * FAR_UNDER, DecimalField()),
            last_at__gte=F("period_end") - series.DAY,
        )
        habitual = (
            self.rows(back=0 if self.is_over else 1, months=HABIT_MONTHS)
            .filter(Q(used__gte=F("limit")) if over else under, limit__gt=0)
            .exclude(meter=OVERAGE)
            .values_list("account_id", "account__name", "meter")
            .annotate(lowest=Min(PERCENT), highest=Max(PERCENT))
            .alias(months=Count("*"))
            .filter(months__gte=HABIT_MONTHS)
        )
        ordered = habitual.order_by("-lowest" if over else "highest", "account__name")
        return [Misfit(*row) for row in ordered]
