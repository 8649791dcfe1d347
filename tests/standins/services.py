"""Stand-ins for the HTTP channels, which refuse what each service's documentation forbids."""

import re

from standardwebhooks.webhooks import Webhook as Verifier
from standardwebhooks.webhooks import WebhookVerificationError

from tests.standins.receiver import Answer, Receiver


class Slack(Receiver):
    """Set `interval` to 0 where a test moves the clock instead of waiting."""

    path = "/services/T000/B000/slack-url-marker"
    interval = 0.9  # one a second, less the jitter of a busy machine

    def judge(self, post):
        earlier = [each for each in self.messages if each.path == post.path]
        if earlier and post.at - earlier[-1].at < self.interval:
            return Answer(429, "rate_limited", {"Retry-After": "1"})
        if not post.json.get("text"):
            return Answer(400, "no_text")
        assert len(post.json.get("blocks", [])) <= 50
        for block in post.json.get("blocks", []):
            text = block["text"]["text"]
            assert 1 <= len(text) <= (150 if block["type"] == "header" else 3000)
            assert not re.search(r"&(?!amp;|lt;|gt;)", text)
        return Answer(200, "ok")

    @property
    def pings(self):
        """The mentions that would have notified someone."""
        found = []
        for post in self.messages:
            found += re.findall(r"<[!@][^>]*>", post.text)
            for text in (block["text"] for block in post.json.get("blocks", [])):
                if text["type"] == "mrkdwn" and not text.get("verbatim"):
                    found += re.findall(r"@(?:here|channel|everyone)", text["text"])
        return found


class Teams(Receiver):
    path = "/workflows/0/triggers/manual/paths/invoke?sp=%2Ftriggers%2Fmanual&sig=teams-url-marker"

    def judge(self, post):
        if len(post.body) > 28_000:
            return Answer(413)
        (attachment,) = post.json["attachments"]
        assert post.json["type"] == "message"
        assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        assert attachment["content"]["type"] == "AdaptiveCard"
        return Answer(202)


class Webhook(Receiver):
    """Verifies signatures once `secret` is set."""

    path = "/hooks/webhook-url-marker"
    secret = None

    def judge(self, post):
        try:
            if self.secret:
                Verifier(self.secret).verify(post.body, post.headers)
        except WebhookVerificationError:
            return Answer(401)
        assert set(post.json) == {"type", "timestamp", "data"}
        return Answer(204)

    @property
    def notices(self):
        return [notice for post in self.messages for notice in post.json["data"]["notices"]]


class PagerDuty(Receiver):
    """`origin` is the setting, `key` the channel's target, `incidents` those open, by key."""

    path = "/v2/enqueue"
    key = "pagerdutykeymarker00000000000000"

    def __init__(self, port=0):
        self.incidents = {}
        super().__init__(port)

    def judge(self, post):
        event = post.json
        if sum(post.at - each.at < 60 for each in self.messages) >= 120:
            return Answer(429)
        if event["routing_key"] != self.key:
            return Answer(400, "Invalid routing key")
        assert post.path == self.path
        assert 1 <= len(event["dedup_key"]) <= 255
        if event["event_action"] == "trigger":
            payload = event["payload"]
            assert 1 <= len(payload["summary"]) <= 1024 and payload["source"]
            assert payload["severity"] in ("critical", "error", "warning", "info")
            self.incidents.setdefault(event["dedup_key"], payload)
        else:
            assert event["event_action"] == "resolve"
            self.incidents.pop(event["dedup_key"], None)
        return Answer(202, '{"status": "success"}')


class Heartbeat(Receiver):
    path = "/ping/heartbeat-url-marker"

    def judge(self, post):
        return Answer(200, "OK")
