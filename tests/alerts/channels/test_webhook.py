from dashboard.alerts.channels import KINDS
from tests.alerts.channels.sending import NOTICE, SECRET, crowd, failure, notice, send


def test_a_message_is_signed_and_carries_the_notice(webhook):
    webhook.secret = SECRET
    send("webhook", webhook.url, notice(account="Съд"))
    assert webhook.messages[0].headers["webhook-id"] == "message-1"
    assert webhook.notices == [
        {
            "event": "opened",
            "severity": "warning",
            "alert_id": 41,
            "escalation": 0,
            "kind": "level",
            "account": "Съд",
            "title": NOTICE.title,
            "body": NOTICE.body,
            "url": NOTICE.url,
            "at": "2099-01-18T09:30:00Z",
        }
    ]


def test_another_secret_does_not_verify(webhook):
    webhook.secret = KINDS["webhook"].new_secret()
    assert failure("webhook", webhook.url).reason == "HTTP 401 Unauthorized."


def test_a_full_batch_leaves_nothing_out(webhook):
    send("webhook", webhook.url, *crowd(KINDS["webhook"].batch))
    assert len(webhook.notices) == KINDS["webhook"].batch
    assert webhook.notices[0]["title"] == "the-worst"
