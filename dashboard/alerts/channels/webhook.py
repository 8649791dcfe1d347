"""Signed JSON for any receiver, following Standard Webhooks."""

import base64
import secrets
from datetime import UTC, datetime

from standardwebhooks.webhooks import Webhook

from dashboard.alerts.channels import web
from dashboard.alerts.channels.digest import clip
from dashboard.alerts.channels.kind import Destination, Kind, Message
from dashboard.core.notices import Notice

LONGEST_TEXT = 4000


def transmit(destination: Destination, message: Message) -> None:
    notices = sorted(message.notices, key=lambda notice: notice.severity, reverse=True)
    body = web.encode(
        {
            "type": "quotaboard.notices",
            "timestamp": _stamp(max(notice.at for notice in notices)),
            "data": {"notices": [_document(notice) for notice in notices]},
        }
    )
    now = datetime.now(UTC)
    headers = {
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(destination.secret).sign(message.id, now, body.decode()),
    }
    reply = web.post(destination.target, body, headers)
    if not reply.accepted:
        raise reply.failure()


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _document(notice: Notice) -> dict[str, object]:
    return {
        "event": notice.event,
        "severity": notice.severity.word,
        "alert_id": notice.alert_id,
        "escalation": notice.escalation,
        "kind": notice.kind,
        "account": notice.account,
        "title": clip(notice.title, LONGEST_TEXT),
        "body": clip(notice.body, LONGEST_TEXT),
        "url": notice.url,
        "at": _stamp(notice.at),
    }


def _stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


KIND = Kind(
    label="Webhook",
    target_label="Endpoint URL",
    check=web.check_url,
    hint=web.host,
    transmit=transmit,
    new_secret=new_secret,
    pace=0.2,
    # A program needs every notice, so none is left out. This many stay near half a megabyte.
    batch=1000,
)
