"""A batch job's question, answered from the last reading."""

from datetime import datetime

from accounts.models import Account
from dashboard.core import wording
from dashboard.core.fit import MAX_UNITS, Answer, Fit, fit
from dashboard.core.refusal import Refusal
from dashboard.usage import status
from dashboard.usage.models import Habit


def check(account: Account, quota: str, units: int, now: datetime) -> Fit:
    if not 0 <= units < MAX_UNITS:
        raise Refusal(f"Units must be a whole number from 0 to below {MAX_UNITS:,}.")
    [standing] = status.statuses(status.ranked(now).filter(pk=account.pk), now)
    if standing.paused:
        return Fit(Answer.UNKNOWN, "Not known: the account is paused.")
    if standing.observed_at is None:
        return Fit(Answer.UNKNOWN, "Not known: the account has no reading yet.")
    if standing.reading is None or standing.is_old:
        since = wording.instant(standing.observed_at)
        return Fit(Answer.UNKNOWN, f"Not known: there has been no reading since {since}.")
    names = {name.casefold(): name for name in standing.reading.quotas}
    if quota.casefold() not in names:
        raise Refusal(
            f"{account} has no quota {quota[:200]!r}. It has: {', '.join(names.values())}."
        )
    learned = Habit.objects.filter(pk=account.pk).values_list("prices", flat=True).first() or {}
    return fit(standing.reading, names[quota.casefold()], units, learned | account.prices)
