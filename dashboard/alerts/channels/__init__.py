"""The kinds of channel. Each turns notices into one message and sends it, once."""

from dashboard.alerts.channels import email, pagerduty, slack, teams, webhook
from dashboard.alerts.channels.kind import Destination, Fate, Kind, Message, Undelivered

__all__ = ["KINDS", "Destination", "Fate", "Kind", "Message", "Undelivered"]

KINDS: dict[str, Kind] = {
    "slack": slack.KIND,
    "email": email.KIND,
    "webhook": webhook.KIND,
    "teams": teams.KIND,
    "pagerduty": pagerduty.KIND,
}
