"""The walk-through from an empty install to a tested channel."""

from dataclasses import dataclass

from django.conf import settings

from accounts.models import Account
from dashboard.alerts.models import Channel
from dashboard.usage.models import AccountState


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    text: str
    done: bool
    # Empty while an earlier step has to come first.
    url: str


def steps() -> list[Step]:
    """Nothing once every step is done."""
    if settings.DEMO:
        return []
    attempts = list(Channel.objects.values_list("attempted_at", "error"))
    delivered = any(at and not error for at, error in attempts)
    read = AccountState.objects.exclude(observed_at=None).exists()
    if read and delivered:
        return []
    account_id = Account.objects.order_by("pk").values_list("pk", flat=True).first()
    return [
        Step(
            "Add an account",
            "Give it a name, the vendor’s address and an API key.",
            account_id is not None,
            "/connect/",
        ),
        Step(
            "Test the connection",
            "See the vendor’s answer, and check how its fields are read.",
            read,
            f"/connect/{account_id}/" if account_id else "",
        ),
        Step(
            "Add a channel",
            "Slack, email, Teams, PagerDuty or a webhook. Until then nobody is warned.",
            bool(attempts),
            "/channels/new/",
        ),
        Step(
            "Send a test",
            "Make sure that a warning would reach you.",
            delivered,
            "/channels/" if attempts else "",
        ),
    ]
