"""PagerDuty's Events API v2: an incident for each level that an alert reaches, or an outage."""

import re
from urllib.parse import urljoin

from django.conf import settings

from dashboard.alerts.channels import web
from dashboard.alerts.channels.digest import Entry, clip, digest
from dashboard.alerts.channels.kind import Destination, Fate, Kind, Message, Undelivered
from dashboard.core.notices import Event
from dashboard.core.refusal import Refusal
from dashboard.core.states import State

ROOM = 12_000
SEVERITIES = {State.OK: "info", State.CRITICAL: "critical", State.BLOCKED: "critical"}


def transmit(destination: Destination, message: Message) -> None:
    notice = message.notices[-1]
    # An acknowledged incident ignores further triggers, so each worsening has its own key.
    incident = notice.incident or message.id
    keys = [f"quotaboard-{incident}-{step}" for step in range(notice.escalation + 1)]
    match notice.event:
        case Event.REPORT:
            pass
        case Event.TEST:
            _test(destination, keys[-1], message)
        case Event.RESOLVED | Event.EXPIRED | Event.EASED:
            for key in reversed(keys):
                _enqueue(destination, "resolve", key)
        case _:
            _enqueue(destination, "trigger", keys[-1], **_details(message))


def check(target: str) -> str:
    key = target.strip()
    if not re.fullmatch(r"[A-Za-z0-9]{32}", key):
        raise Refusal("A PagerDuty integration key is 32 letters and digits (Events API v2).")
    return key


def _test(destination: Destination, key: str, message: Message) -> None:
    _enqueue(destination, "trigger", key, **_details(message))
    try:
        _enqueue(destination, "resolve", key)
    except Undelivered as failure:
        reason = f"The test incident opened, but must be resolved by hand. {failure.reason}"
        raise Undelivered(reason, failure.fate, failure.retry_after) from None


def _details(message: Message) -> dict[str, object]:
    shown = digest(message.notices, room=ROOM, size=lambda e: len(_lines(e)), longest_body=4000)
    notice, worst = message.notices[-1], shown.entries[0]
    source, details, url = notice.account, worst.body, worst.url
    if shown.count > 1:
        source, details, url = None, "\n".join(map(_lines, shown.entries)), shown.alerts_url
        details += f"\n{shown.remainder}" if shown.left_out else ""
    payload = {
        "summary": shown.subject,
        "source": clip(source or "Quotaboard", 255),
        "severity": SEVERITIES.get(worst.state, "warning"),
        "timestamp": notice.at.isoformat(),
        "class": notice.kind or notice.event,
        "custom_details": {"details": details},
    }
    return {"payload": payload, "client": "Quotaboard", "client_url": url}


def _lines(entry: Entry) -> str:
    return f"{entry.headline}\n{entry.body}".strip()


def _enqueue(destination: Destination, action: str, key: str, **details: object) -> None:
    event = {"routing_key": destination.target, "event_action": action, "dedup_key": key}
    url = urljoin(settings.PAGERDUTY_URL, "/v2/enqueue")
    reply = web.post(url, web.encode(event | details))
    if reply.status == 400 and re.search("routing.key", reply.text, re.IGNORECASE):
        raise Undelivered("PagerDuty does not know this integration key.", Fate.BROKEN)
    if not reply.accepted:
        raise reply.failure()


KIND = Kind(
    label="PagerDuty",
    target_label="Integration key",
    check=check,
    hint=lambda _target: web.host(settings.PAGERDUTY_URL),
    transmit=transmit,
    pace=0.5,
    tracks_incidents=True,
)
