"""Microsoft Teams, as an Adaptive Card posted to a Workflows webhook."""

from dashboard.alerts.channels import web
from dashboard.alerts.channels.digest import Digest, Entry, digest
from dashboard.alerts.channels.kind import Destination, Kind, Message
from dashboard.core.states import State

# Bytes. Teams allows about 28 KB, and the workflow wraps the card in more.
ROOM = 22_000
MOST_LINES = 40
COLOURS = {State.OK: "Good", State.CRITICAL: "Attention", State.BLOCKED: "Attention"}


def transmit(destination: Destination, message: Message) -> None:
    shown = digest(
        message.notices, room=ROOM, size=lambda e: len(web.encode(_entry(e))), longest_body=3000
    )
    card = {"contentType": "application/vnd.microsoft.card.adaptive", "content": _card(shown)}
    reply = web.post(destination.target, web.encode({"type": "message", "attachments": [card]}))
    if not reply.accepted:
        raise reply.failure()


def _card(shown: Digest) -> dict[str, object]:
    body = [block for entry in shown.entries for block in _entry(entry)]
    if shown.count > 1:
        body.insert(0, _paragraph({"text": shown.headline, "weight": "Bolder", "size": "Medium"}))
    if shown.left_out:
        body.append(_paragraph(_link(shown.remainder, shown.alerts_url)))
    return {"type": "AdaptiveCard", "version": "1.4", "msteams": {"width": "Full"}, "body": body}


def _entry(entry: Entry) -> list[dict[str, object]]:
    colour = COLOURS.get(entry.state, "Warning")
    title = _paragraph(
        {"text": f"{entry.word}: ", "weight": "Bolder", "color": colour},
        _link(entry.title, entry.url),
    )
    texts = entry.body.split("\n", MOST_LINES - 1)
    lines = [_paragraph({"text": text}) for text in texts if text]
    return [title, *({**line, "spacing": "Small"} for line in lines)]


def _paragraph(*runs: dict[str, object]) -> dict[str, object]:
    """Text runs, since a TextBlock would read a name as Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", **run} for run in runs]}


def _link(text: str, url: str) -> dict[str, object]:
    return {"text": text, "selectAction": {"type": "Action.OpenUrl", "url": url}}


KIND = Kind(
    label="Microsoft Teams",
    target_label="Workflows webhook URL",
    check=web.check_url,
    hint=web.host,
    transmit=transmit,
)
