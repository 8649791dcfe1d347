import pytest

from tests.alerts.channels.sending import NOTICE, crowd, notice, send


def paragraphs(teams):
    body = teams.messages[0].json["attachments"][0]["content"]["body"]
    assert {block["type"] for block in body} == {"RichTextBlock"}, "others are read as Markdown"
    return ["".join(run["text"] for run in block["inlines"]) for block in body]


def test_a_name_stays_text(teams):
    send("teams", teams.url, notice(title="[x](https://example.com) <at>all</at>"))
    assert paragraphs(teams) == [
        "Warning: [x](https://example.com) <at>all</at>",
        *NOTICE.body.splitlines(),
    ]


@pytest.mark.parametrize("body", ["😀" * 10_000, "x\n" * 5000], ids=["wide", "many lines"])
def test_a_long_message_fits_the_card_and_keeps_its_beginning(teams, body):
    """D2"""
    send("teams", teams.url, notice(body=body))
    assert paragraphs(teams)[1].startswith(body[0])


def test_a_digest_is_measured_in_bytes_and_counts_what_it_left_out(teams):
    """D2"""
    send("teams", teams.url, *crowd(200, "я" * 200))
    _headline, *listed, remainder = paragraphs(teams)
    assert listed[0] == "Blocked: the-worst"
    assert remainder.startswith(f"{200 - len(listed)} more not shown")
