"""Slack's incoming webhooks."""

import html
import re

from dashboard.alerts.channels import web
from dashboard.alerts.channels.digest import Digest, Entry, digest
from dashboard.alerts.channels.kind import Destination, Fate, Kind, Message, Undelivered
from dashboard.core.states import State

LONGEST_TEXT = 3000
MOST_BLOCKS = 50
# Characters: as much as anyone reads in a channel.
ROOM = 12_000
MARKS = {State.OK: "🟢", State.CRITICAL: "🔴", State.BLOCKED: "⛔"}
FATES = {
    "action_prohibited": Fate.BROKEN,
    "channel_is_archived": Fate.BROKEN,
    "channel_not_found": Fate.BROKEN,
    "invalid_token": Fate.BROKEN,
    "no_active_hooks": Fate.BROKEN,
    "no_service": Fate.BROKEN,
    "no_team": Fate.BROKEN,
    "team_disabled": Fate.BROKEN,
    "invalid_blocks": Fate.REJECTED,
    "invalid_payload": Fate.REJECTED,
    "no_text": Fate.REJECTED,
    "rollup_error": Fate.RETRY,
}


def transmit(destination: Destination, message: Message) -> None:
    shown = digest(message.notices, room=ROOM, size=lambda e: len(_entry(e)), longest_body=2500)
    payload = {"text": _escape(shown.subject), "blocks": _blocks(shown), "unfurl_links": False}
    reply = web.post(destination.target, web.encode(payload), always_read=True)
    if reply.text in FATES:
        reason = f"HTTP {reply.status}: {reply.text}."
        raise Undelivered(reason, FATES[reply.text], reply.retry_after)
    if not reply.accepted:
        raise reply.failure()
    if reply.text.startswith("<"):
        raise Undelivered("The URL is a web page, not an incoming webhook.", Fate.BROKEN)


def _blocks(shown: Digest) -> list[dict[str, object]]:
    paragraphs = [_entry(entry) for entry in shown.entries]
    if shown.count > 1:
        paragraphs.insert(0, f"*{shown.headline}*")
    if shown.left_out:
        paragraphs.append(f"<{_escape(shown.alerts_url)}|{shown.remainder}>")
    # Without verbatim, Slack would turn a bare @here into a ping.
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
        for text in _packed(paragraphs)
    ]


def _packed(paragraphs: list[str]) -> list[str]:
    if len(paragraphs) <= MOST_BLOCKS:
        return paragraphs
    sections = paragraphs[:1]
    for paragraph in paragraphs[1:]:
        if len(sections[-1]) + len(paragraph) < LONGEST_TEXT:
            sections[-1] += "\n" + paragraph
        else:
            sections.append(paragraph)
    return sections


def _entry(entry: Entry) -> str:
    link = f"<{_escape(entry.url)}|{_escape(entry.title)}>"
    text = f"{MARKS.get(entry.state, '🟠')} *{entry.word}:* {link}\n{_escape(entry.body)}".strip()
    if len(text) <= LONGEST_TEXT:
        return text
    return re.sub(r"&\w*$", "", text[: LONGEST_TEXT - 1]) + "…"


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


KIND = Kind(
    label="Slack",
    target_label="Incoming webhook URL",
    check=web.check_url,
    hint=web.host,
    transmit=transmit,
)
