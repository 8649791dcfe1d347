from django.utils import timezone

from accounts.models import Account
from dashboard.demo import fleet
from dashboard.usage.models import Day, Month
from tests.factories import poll_all, status_of


def test_a_fleet_has_thirteen_months_and_is_polled_on_from_there(db, vendor, monkeypatch):
    monkeypatch.setattr(fleet, "PARTS", fleet.PARTS[:1])
    for opening in fleet.seed_fleet(vendor.usage_url, 3, timezone.now(), days=10):
        vendor.add(**opening)
    assert Account.objects.count() == 3
    account = Account.objects.get(name="account-00002")
    assert Month.objects.filter(account=account, meter="search").count() == 13
    assert Day.objects.filter(account=account, meter="search").count() == 11
    seeded = status_of(account).reading.quotas["search"].used
    vendor.customers[account.name].used["search"] += 7
    poll_all()
    assert status_of(account).reading.quotas["search"].used == seeded + 7
