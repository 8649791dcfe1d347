"""Who made the calls: sums by account, application, key and operation."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum

from accounts.models import Account
from dashboard.calls import keys
from dashboard.calls.errors import Scope
from dashboard.calls.models import BREACHED, EVERYONE, Total
from dashboard.core.periods import month_of


@dataclass(frozen=True, slots=True)
class Share:
    """`name` is empty where the reports left it out."""

    name: str
    calls: int
    errors: int
    account: Account | None = None

    @property
    def percent(self) -> Decimal | None:
        return Decimal(self.errors * 100) / self.calls if self.calls else None


@dataclass(frozen=True, slots=True)
class Breaker:
    account: Account
    application: str
    key: str
    futile: int
    hasty: int


def by_account(scope: Scope, limit: int | None) -> list[Share]:
    """Those that met errors, the most first."""
    if scope.period == month_of(scope.period.start) and not (scope.callers or scope.code):
        return _of_accounts(
            _totals(scope).filter(errors__gt=0).order_by("-errors", "account")[:limit]
        )
    rows = scope.tallies().filter(scope.whose).exclude(account=EVERYONE).values_list("account")
    if limit:  # Ranking by the errors alone reads far fewer rows.
        worst = rows.filter(scope.failed).annotate(n=Sum("calls")).order_by("-n", "account")
        rows = rows.filter(account__in=[pk for pk, _ in worst[:limit]])
    return _of_accounts(_summed(rows, scope).filter(errors__gt=0).order_by("-errors", "account"))


def reporters(scope: Scope, limit: int | None) -> list[Share]:
    """A month's busiest first, then those that have gone silent: a quota may still be in use."""
    shares = _of_accounts(_totals(scope).order_by("-calls", "account")[:limit])
    if len(shares) == limit:
        return shares
    totals, month = Total.objects.filter(account=OuterRef("pk")), scope.period.start
    silent = Account.objects.filter(
        Q(pk=scope.account_id) if scope.account_id else Q(),
        Exists(totals.filter(start__lt=month)),
        ~Exists(totals.filter(start=month)),
    )
    shares += [Share(account.name, 0, 0, account) for account in silent.order_by("name")[:limit]]
    return shares[:limit]


def _totals(scope: Scope) -> QuerySet[Any]:
    rows = Total.objects.filter(scope.whose, start=scope.period.start)
    return rows.values_list("account", "calls", "errors")


def _summed(rows: QuerySet[Any], scope: Scope) -> QuerySet[Any]:
    errors = Sum("calls", filter=scope.failed, default=0)
    sums: QuerySet[Any] = rows.annotate(total=Sum("calls"), errors=errors)
    return sums


def _of_accounts(rows: QuerySet[Any]) -> list[Share]:
    accounts = Account.objects.in_bulk([pk for pk, _, _ in rows])
    return [
        Share(accounts[pk].name, calls, errors, accounts[pk])
        for pk, calls, errors in rows
        if pk in accounts
    ]


def by_column(scope: Scope, column: str) -> list[Share]:
    """By "application" or by "operation"."""
    sums = _summed(scope.own().values_list(column), scope)
    return [Share(*row) for row in sums.order_by("-errors", "-total", column)]


def by_key(scope: Scope, accounts: list[Account]) -> list[Share]:
    """A key that is reported by both its label and its fingerprint is one row."""
    by_id = {account.pk: account for account in accounts}
    labels = keys.labels(by_id)
    rows = scope.tallies().filter(account__in=by_id).values_list("account", "key")
    shares: dict[tuple[int, str], Share] = {}
    for pk, key, calls, errors in _summed(rows, scope):
        name = labels.get((pk, key), key)
        kept = shares.get((pk, name)) or Share(name, 0, 0, by_id[pk])
        shares[pk, name] = replace(kept, calls=kept.calls + calls, errors=kept.errors + errors)
    return sorted(shares.values(), key=lambda share: (-share.errors, -share.calls, share.name))


def breakers(scope: Scope, limit: int | None) -> list[Breaker]:
    """Callers that broke the vendor's rules on retries: the worst, of the worst accounts."""
    totals = Total.objects.filter(start=month_of(scope.period.start).start, breaches__gt=0)
    worst = totals.order_by("-breaches", "account").values("account")[:limit]
    whose = scope.whose or Q(account__in=worst)
    rows = scope.tallies().filter(BREACHED, whose).values_list("account", "application", "key")
    sums = rows.annotate(Sum("futile"), Sum("hasty"), all=Sum("futile") + Sum("hasty"))
    return _named(list(sums.order_by("-all", "account", "application", "key")[:limit]))


def _named(rows: list[tuple[int, str, str, int, int, int]]) -> list[Breaker]:
    accounts = Account.objects.in_bulk({row[0] for row in rows})
    labels = keys.labels(accounts)
    merged: dict[tuple[int, str, str], Breaker] = {}
    for pk, application, key, futile, hasty, _ in rows:
        if pk in accounts:
            caller = (application, labels.get((pk, key), key))
            kept = merged.get((pk, *caller)) or Breaker(accounts[pk], *caller, 0, 0)
            merged[pk, *caller] = replace(
                kept, futile=kept.futile + futile, hasty=kept.hasty + hasty
            )
    return list(merged.values())


def breach_count(scope: Scope) -> int:
    total: int = scope.own().aggregate(all=Sum(F("futile") + F("hasty"), default=0))["all"]
    return total
