import pytest
from django.core.management import call_command

from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal
from tests.factories import make_account

pytestmark = pytest.mark.django_db


def test_routing_is_stored_once_and_a_mistyped_team_is_pointed_out(slack, capsys):
    make_account(team="legal")
    for _ in range(2):
        call_command("add_channel", "slack", slack.url, "--team=legal", "--team=Sales")
    assert Channel.objects.get().teams == ["legal", "Sales"]
    out, err = capsys.readouterr()
    assert "there already" in out and "marker" not in out + err
    assert "'Sales'" in err and "legal" not in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sms", "123"], "must be one of"),
        (["pagerduty", "0" * 32, "--report"], "leave out --report"),
        (["email", "ops@example.com", "--name", "x" * 301], "at most 300"),
        (["email", "ops@example.com", "--team", "\udcff"], "printable"),
        (["email", "ops@example.com", "--account", "nobody"], "no account named"),
    ],
)
def test_a_mistake_adds_nothing(arguments, cause):
    with pytest.raises(Refusal, match=cause):
        call_command("add_channel", *arguments)
    assert not Channel.objects.exists()
