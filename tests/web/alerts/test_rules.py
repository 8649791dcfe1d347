from decimal import Decimal

import pytest

from dashboard.alerts.models import Rule
from dashboard.core.rules import Kind
from tests.factories import make_account


def shown(client, query=""):
    """The form as a browser would send it back untouched."""
    data = {}
    for form in client.get(f"/rules/?{query}").context["forms"]:
        for field in form:
            data[field.html_name] = data[field.html_initial_name] = field.value()
    return data


def save(client, query="", data=None, **changes):
    data = (data or shown(client, query)) | {k.replace("__", "-"): v for k, v in changes.items()}
    return client.post(f"/rules/save/?{query}", data, follow=True)


def levels(account):
    return Rule.objects.rulebook().policy(account.pk, account.team).get(Kind.QUOTA_LEVEL)


def test_everyone_a_team_and_an_account_each_have_their_setting(admin):
    own, mate = make_account("R&D", team="legal"), make_account("mate", team="legal")
    other = make_account("other")
    save(admin, quota_level__numbers="70%, 90%")
    save(admin, "team=legal", quota_level__numbers="50;99.5")
    assert shown(admin, "account=R%26D")["quota_level-numbers"] == "50, 99.5"
    response = save(admin, "account=R%26D", quota_level__enabled=False)
    assert "Rules for R&amp;D" in response.text
    assert [levels(each) for each in (other, mate, own)] == [(70, 90), (50, Decimal("99.5")), None]
    assert Rule.objects.count() == 3
    admin.post(f"/rules/{Rule.objects.get(team='legal').pk}/reset/")
    save(admin, "account=R%26D", quota_level__enabled=True, quota_level__numbers="70 90")
    assert (levels(mate), levels(own), Rule.objects.count()) == ((70, 90), (70, 90), 1)


def test_saving_one_rule_keeps_someone_elses_change_to_another(admin):
    opened_earlier = shown(admin)
    save(admin, quota_level__numbers="60", forecast__enabled=False)
    save(admin, data=opened_earlier, stale__numbers="20")
    assert {rule.kind for rule in Rule.objects.all()} == {"quota_level", "forecast", "stale"}


@pytest.mark.parametrize("typed", ["", "eighty", "80, 99,5", "0", "NaN", "sNaN", "1e999", "5000"])
def test_bad_levels_save_nothing(admin, typed):
    response = save(admin, quota_level__numbers=typed, stale__numbers="20")
    assert "errorlist" in response.text and not Rule.objects.exists()


@pytest.mark.parametrize(
    "change",
    [{"surge__numbers": "1"}, {"error_share__numbers": "500, 10"}, {"key_overdue__numbers": "0.5"}],
)
def test_a_setting_that_could_never_work_is_refused(admin, change):
    assert "errorlist" in save(admin, **change).text and not Rule.objects.exists()


def test_an_unknown_account_is_named_and_changes_nobodys_rules(admin):
    response = save(admin, "account=nobody", shown(admin), stale__numbers="20")
    assert "no account named" in response.text and not Rule.objects.exists()
