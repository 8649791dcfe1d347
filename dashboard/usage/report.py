"""One month across accounts. The sums are the database's, so that 10,000 accounts stay quick."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.conf import settings
from django.contrib.postgres.aggregates import BoolOr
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
SPEND = Q(meter=OVERAGE)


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


class Misfit(NamedTuple):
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

    def rows(self, months: int = 1) -> QuerySet[Month]:
        return Month.objects.filter(
            self.scope,
            period_start__gte=month_of(self.period.start, 1 - months).start,
            period_start__lt=self.period.end,
        )

    def accounts(self) -> QuerySet[Account]:
        return Account.objects.filter(Exists(self.rows().filter(account=OuterRef("pk"))))

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of accounts, in one pass over the month."""
        early = Q(period_end__lte=self.now, last_at__lt=F("period_end") - series.early_margin())
        each = self.rows().values("account")
        marked = each.annotate(
            full=BoolOr(~SPEND & Q(limit__gt=0, used__gte=F("limit"))),
            past=BoolOr(~SPEND & Q(used__gt=F("limit"))),
            early=BoolOr(early),
            billed=BoolOr(SPEND),
            unnamed=BoolOr(SPEND & Q(currency="", used__gt=0)),
        )
        return marked.aggregate(
            tracked=Count("account"),
            used_up=Count("account", filter=Q(full=True)),
            read_early=Count("account", filter=Q(early=True)),
            no_spend=Count("account", filter=Q(past=True, billed=False)),
            no_currency=Count("account", filter=Q(unnamed=True)),
        )

    def gaps(self) -> list[str]:
        """What the totals leave out, so that unknown does not pass for zero."""
        unread = AccountState.objects.filter(
            self.scope,
            ~Exists(self.rows().filter(account=OuterRef("account"))),
            account__paused=False,
            account__created_at__lt=self.period.end,
        )
        found = {
            "had no reading in this month": unread.count(),
            "went past a quota, but reported no overage spend": self.counts["no_spend"],
            "had overage in an unknown currency": self.counts["no_currency"],
        }
        return [f"{n:,} account{pluralize(n)} {what}" for what, n in found.items() if n]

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
                before, whole = earlier.get((row.meter, row.currency)), row.period_end <= self.now
                change = _change(row.used, before, whole=whole)
                early = series.read_early(row, self.now)
                stale = not whole and self.now - row.last_at > stale_after(settings.POLL_SECONDS)
                lines.append(Line(account, row, before, change, early, stale))
        return lines

    @cached_property
    def _team_sums(self) -> list[tuple[str, str, Decimal | None, Decimal | None]]:
        """Currencies are never mixed. Amounts in an unknown one are not added up at all."""
        this = Q(period_start__gte=self.period.start)
        rows = self.rows(months=2).filter(SPEND).exclude(currency="")
        groups = rows.values_list("account__team", "currency").annotate(
            amount=Sum("used", filter=this), before=Sum("used", filter=~this)
        )
        return list(groups.order_by("currency", F("amount").desc(nulls_last=True), "account__team"))

    def spend(self, *, by_team: bool) -> list[Spend]:
        groups = defaultdict(list)
        for team, currency, *amounts in self._team_sums:
            groups[team if by_team else "", currency].append(amounts)
        found = []
        for (team, currency), pairs in groups.items():
            amount, before = map(_total, zip(*pairs, strict=True))
            if amount or before:
                change = _change(amount, before, whole=self.is_over)
                found.append(Spend(team, currency, amount, before, change))
        return found

    def top_errors(self) -> list[errors.ErrorCount]:
        """Of all accounts, whatever the scope."""
        return sorted(errors.totals(errors.Scope(self.period)), key=lambda each: -each.count)

    def misfits(self) -> tuple[list[Misfit], list[Misfit]]:
        """Those used up and those far under, the clearest first. None until the month is over."""
        if not self.is_over:
            return [], []
        under = Q(used__lte=ExpressionWrapper(F("limit") * FAR_UNDER, DecimalField()))
        # A month that was cut short says nothing of being under. The slower test, so the second.
        under &= Q(last_at__gte=F("period_end") - series.DAY)
        habitual = (
            self.rows(months=HABIT_MONTHS)
            .filter(Q(used__gte=F("limit")) | under, ~SPEND, limit__gt=0)
            .values_list("account_id", "account__name", "meter")
            .annotate(lowest=Min(PERCENT), highest=Max(PERCENT))
            .alias(months=Count("*"))
            .filter(Q(lowest__gte=100) | Q(highest__lt=100), months__gte=HABIT_MONTHS)
        )
        found = list(map(Misfit._make, habitual.order_by("account__name", "meter")))
        used_up = [each for each in found if each.lowest_percent >= 100]
        far_under = [each for each in found if each.lowest_percent < 100]
        return (
            sorted(used_up, key=lambda each: -each.lowest_percent),
            sorted(far_under, key=lambda each: each.highest_percent),
        )


def _total(amounts: Iterable[Decimal | None]) -> Decimal | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known, Decimal(0)) if known else None


def _change(amount: Decimal | None, before: Decimal | None, *, whole: bool) -> Decimal | None:
    """None for a month in progress, which against a whole one would only mislead."""
    return amount - before if whole and amount is not None and before is not None else None
