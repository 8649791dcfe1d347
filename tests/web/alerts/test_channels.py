import re

from accounts import crypto
from dashboard.alerts import outbox
from dashboard.alerts.models import Channel
from tests.alerts.raising import fire
from tests.factories import make_account, make_channel

FORM = {"min_severity": 2, "enabled": "on"}


def test_a_channel_is_saved_with_its_routing_and_its_target_never_comes_back(admin, slack):
    """S3"""
    acme = make_account(team="legal")
    asked = {"target": slack.url, "teams": "legal", "accounts": "ACME\r\n", "wants_report": "on"}
    refused = admin.post("/channels/new/", FORM | asked | {"accounts": "nobody"})
    assert "no account named" in refused.text
    saved = admin.post("/channels/new/", FORM | asked | {"min_severity": 4}, follow=True)
    channel = Channel.objects.get()
    assert (channel.teams, channel.min_severity, channel.wants_report) == (["legal"], 4, True)
    assert channel.account_ids == [acme.pk]
    twice = admin.post("/channels/new/", FORM | asked)
    assert "already sends there" in twice.text
    for response in (refused, saved, twice, admin.get(f"/channels/{channel.pk}/")):
        assert "marker" not in response.text


def test_an_empty_target_keeps_the_stored_one_and_does_not_mend_it(admin, slack):
    channel = make_channel("slack", slack.url, broken=True)
    admin.post(f"/channels/{channel.pk}/", FORM | {"name": "#ops"})
    channel.refresh_from_db()
    assert (channel.name, channel.broken) == ("#ops", True)
    assert crypto.decrypt(channel.encrypted_target) == slack.url


def test_a_signing_secret_is_shown_once_and_can_be_replaced(admin, webhook):
    added = admin.post("/channels/new/?kind=webhook", FORM | {"target": webhook.url})
    assert "no-store" in added.headers["Cache-Control"]
    path = f"/channels/{Channel.objects.get().pk}/"
    assert "whsec_" not in admin.get(path).text + admin.post(path, FORM, follow=True).text
    renewed = admin.post(path, FORM | {"renew": "on"})
    old, new = (re.search(r"whsec_[^<]+", each.text)[0] for each in (added, renewed))
    for webhook.secret, outcome in ((old, "HTTP 401"), (new, "accepted the test")):
        assert outcome in admin.post(f"{path}test/", follow=True).text


def test_a_broken_channel_shows_why_and_a_new_target_gets_what_it_missed(admin, slack):
    """D4"""
    channel = make_channel("slack", slack.url)
    slack.fail(410, "channel_is_archived")
    fire(make_account())
    outbox.deliver_due()
    text = admin.get("/channels/").text
    for fact in ("Broken", "channel_is_archived", "1 undelivered", "Resend"):
        assert fact in text
    admin.post(f"/channels/{channel.pk}/", FORM | {"target": f"{slack.origin}/new"})
    outbox.deliver_due()
    assert [post.path for post in slack.messages] == ["/new"]


def test_a_corrected_address_hears_of_what_is_open(admin, smtp):
    channel = make_channel("email", "typo@example.com")
    fire(make_account())
    outbox.deliver_due()
    admin.post(f"/channels/{channel.pk}/", FORM | {"target": "ops@example.com"})
    outbox.deliver_due()
    assert [letter.recipients[0][:3] for letter in smtp.messages] == ["typ", "ops"]
    assert Channel.objects.get().name == "Email (ops@example.com)"


def test_a_channel_can_be_resent_to_and_deleted(admin, slack):
    channel = make_channel("slack", slack.url, broken=True)
    fire(make_account())
    assert "with 1 waiting" in admin.post(f"/channels/{channel.pk}/resend/", follow=True).text
    outbox.deliver_due()
    assert len(slack.messages) == 1
    assert "Nobody is told" in admin.post(f"/channels/{channel.pk}/delete/", follow=True).text
