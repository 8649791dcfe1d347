"""PagerDuty's Events API v2: an incident for each level that an alert reaches."""

import re
from urllib.parse import urljoin

from django.conf import settings

from dashboard.alerts.channels import web
from dashboard.alerts.channels.digest import clip, entry
from dashboard.alerts.channels.kind import Destination, Fate, Kind, Message, Undelivered
from dashboard.core.notices import Event, Notice
from dashboard.core.refusal import Refusal
from dashboard.core.states import State

SEVERITIES = {State.OK: "info", State.CRITICAL: "critical", State.BLOCKED: "critical"}


def transmit(destination: Destination, message: Message) -> None:
    for notice in message.notices:
        if notice.event is Event.REPORT:
            continue
        if notice.event is Event.TEST:
            _test(destination, f"quotaboard-test-{message.id}", notice)
            continue
        # An acknowledged incident ignores further triggers, so each worsening has its own key.
        subject = notice.alert_id or message.id
        keys = [f"quotaboard-{subject}-{step}" for step in range(notice.escalation + 1)]
        if notice.event in (Event.RESOLVED, Event.EXPIRED):
            for key in reversed(keys):
                _enqueue(destination, "resolve", key)
        else:
            _enqueue(destination, "trigger", keys[-1], **_details(notice))


def check(target: str) -> str:
    key = target.strip()
    if not re.fullmatch(r"[A-Za-z0-9]{32}", key):
        raise Refusal("A PagerDuty integration key is 32 letters and digits (Events API v2).")
    return key


def _test(destination: Destination, key: str, notice: Notice) -> None:
    _enqueue(destination, "trigger", key, **_details(notice))
    try:
        _enqueue(destination, "resolve", key)
    except Undelivered as failure:
        reason = f"The test incident opened, but must be resolved by hand. {failure.reason}"
        raise Undelivered(reason, failure.fate, failure.retry_after) from None


def _details(notice: Notice) -> dict[str, object]:
    shown = entry(notice, longest_body=4000)
    payload = {
        "summary": shown.headline,
        "source": clip(notice.account or "Quotaboard", 255),
        "severity": SEVERITIES.get(shown.state, "warning"),
        "timestamp": notice.at.isoformat(),
        "class": notice.kind or notice.event,
        "custom_details": {"details": shown.body},
    }
    return {"payload": payload, "client": "Quotaboard", "client_url": notice.url}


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
    batch=1,
    tracks_incidents=True,
)
