from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import Role
from dashboard.alerts import outbox
from dashboard.alerts.models import Alert, Silence
from dashboard.core.states import State
from tests.alerts.raising import clear, fire
from tests.factories import at, make_account, make_channel, make_user

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("clock")]


def listed(client, query=""):
    return [alert.account.name for alert, _ in client.get(f"/alerts/?{query}").context["rows"]]


def test_alerts_are_worst_first_and_can_be_filtered(admin):
    fire(make_account("Worst", team="legal"), 100, State.BLOCKED)
    fire(make_account("mild"))
    clear(fire(make_account("over")).account)
    for query, names in {
        "": ["Worst", "mild"],
        "show=past": ["over"],
        "show=all&page=99": ["over", "mild", "Worst"],
        "team=legal": ["Worst"],
        "account=worst": ["Worst"],
        "severity=2&kind=quota_level": ["mild"],
        "kind=stale": [],
        "q=100": ["Worst"],
        "q=%00&severity=x": [],
    }.items():
        assert listed(admin, query) == names, query


def test_an_alert_is_undelivered_until_a_channel_has_taken_it(admin, slack, clock):
    """A9"""
    alert = fire(make_account())
    assert "No channel takes it" in admin.get("/alerts/").text
    make_channel("slack", slack.url)
    slack.fail(503)
    fire(alert.account, 95)
    outbox.deliver_due()
    assert listed(admin, "show=undelivered") == ["acme"]
    assert "1 open alert is undelivered" in admin.get("/alerts/").text
    assert "HTTP 503" in admin.get(f"/alerts/{alert.pk}/").text
    clock(seconds=5)
    outbox.deliver_due()
    assert listed(admin, "show=undelivered") == []
    assert "2 attempts" in admin.get(f"/alerts/{alert.pk}/").text


def test_figures_that_no_reading_has_renewed_show_their_age(admin, clock):
    fire(make_account())
    assert "As of" not in admin.get("/alerts/").text
    clock(seconds=3600)
    assert "As of 18 Jan 09:30 UTC" in admin.get("/alerts/").text


def test_the_queries_do_not_grow_with_the_alerts(admin, slack):
    make_channel("slack", slack.url)
    counts = []
    for numbers in (range(1), range(1, 12)):
        for number in numbers:
            fire(make_account(f"account-{number}"))
        admin.get("/alerts/")
        with CaptureQueriesContext(connection) as queries:
            admin.get("/alerts/")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_name_stays_text(admin):
    """S4"""
    name = "<script>x</script>"
    alert = fire(make_account(name, team=name))
    for path in ("/alerts/", f"/alerts/{alert.pk}/", "/silences/", f"/rules/?team={name}"):
        text = admin.get(path).text
        assert name not in text and "&lt;script&gt;" in text


def test_acknowledging_spares_an_alert_that_has_worsened_since_it_was_seen(admin):
    same, worse = fire(make_account("same")), fire(make_account("worse"))
    fire(worse.account, 95)
    seen = {"seen": f"{same.pk}:0 {worse.pk}:0", "next": "//example.com/"}
    response = admin.post("/alerts/acknowledge/", seen)
    assert response.url == "/alerts/"
    assert "has worsened" in admin.get("/alerts/").text
    assert Alert.objects.get(acknowledged_by="admin") == same


@pytest.mark.parametrize(
    ("asked", "until"),
    [
        ({"hours": 4}, at("2027-01-18 13:30")),
        ({"hours": 4, "until": "2027-01-20T08:00"}, at("2027-01-20 08:00")),
        ({"until": "2027-01-18T09:00"}, None),
        ({"until": "9999-12-31T23:59"}, None),
        ({"hours": "x"}, None),
    ],
)
def test_a_snooze_ends_in_the_next_year_and_can_be_undone(admin, asked, until):
    alert = fire(make_account())
    seen = {"seen": f"{alert.pk}:0"}
    response = admin.post(f"/alerts/{alert.pk}/snooze/", asked | seen, follow=True)
    assert Alert.objects.get().snoozed_until == until
    assert ("Snoozed until" if until else "Give a time") in response.text
    admin.post(f"/alerts/{alert.pk}/unmute/", seen)
    assert Alert.objects.unmuted(timezone.now()).get() == alert


def test_a_silence_needs_a_reason_mutes_its_account_and_can_be_ended(admin):
    fire(make_account("quiet", team="legal"))
    loud = fire(make_account("loud"))
    asked = {"reason": "Migration", "account": "QUIET", "hours": 24}
    for mistake in ({"reason": " "}, {"account": "nobody"}, {"team": "legal"}):
        assert 'role="alert"' in admin.post("/silences/new/", asked | mistake).text
    assert "In force" in admin.post("/silences/new/", asked, follow=True).text
    silence = Silence.objects.get()
    assert (silence.created_by, silence.ends_at) == ("admin", timezone.now() + timedelta(days=1))
    assert Alert.objects.unmuted(timezone.now()).get() == loud
    admin.post(f"/silences/{silence.pk}/end/")
    assert Alert.objects.unmuted(timezone.now()).count() == 2


@pytest.mark.parametrize("role", Role)
def test_each_role_can_do_its_part_and_no_more(client, role):
    client.force_login(make_user(role), "django.contrib.auth.backends.ModelBackend")
    for path in ("/alerts/", "/silences/", "/rules/", "/channels/"):
        assert client.get(path).status_code == 200
    changes = {
        Role.OPERATOR: "alerts/acknowledge alerts/0/snooze alerts/0/unmute silences/new "
        "silences/0/end rules/save rules/0/reset",
        Role.ADMIN: "channels/new channels/0 channels/0/test channels/0/resend channels/0/delete",
    }
    for needed, paths in changes.items():
        for path in paths.split():
            assert (client.post(f"/{path}/").status_code == 403) == (role < needed), path
