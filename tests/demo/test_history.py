from dataclasses import replace

from accounts.models import Account
from dashboard.core.periods import month_of
from dashboard.demo.cast import CAST
from dashboard.demo.seeding import seed_history
from dashboard.usage import series
from tests.factories import at, status_of


def test_a_quiet_account_keeps_last_month_and_starts_this_one(db, vendor, time_machine):
    now = at("2027-03-01 00:05")
    time_machine.move_to(now, tick=False)
    [quiet] = [replace(part, months_tracked=1) for part in CAST if part.plan == "free"]
    seed_history([quiet], vendor, now)
    account = Account.objects.get()
    assert status_of(account).observed_at == now
    days = series.days(account.pk, month_of(now, -1))["search"]
    use = [each.used for each in series.daily_use(days)]
    assert len(use) == 28
    assert min(use) > 0
    assert any(sample.after_gap for sample in series.cumulative(days))
