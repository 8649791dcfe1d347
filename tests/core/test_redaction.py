import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.core.redaction import redact, redact_body, redact_key

SECRET = 'sk/ab+c "d&é'


@pytest.mark.parametrize(
    "spelling",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET)[1:-1].replace("/", "\\/").replace("+", "\\u002B"),
        quote(SECRET),
        quote_plus(SECRET),
        quote(SECRET, safe="").lower(),
        html.escape(SECRET),
    ],
)
def test_a_secret_is_masked_in_any_spelling(spelling):
    assert redact(f"x{spelling}x", ["", SECRET]) == "x[redacted]x"


def test_a_short_secret_is_masked_only_as_a_whole_word():
    assert redact("Unknown key k.", ["k"]) == "Unknown key [redacted]."


@pytest.mark.parametrize("key", ["k", "1", "used", "1.50", "k-1"])
def test_a_short_key_leaves_the_figures_alone(key):
    body = '{"k": {"used": 1, "ok-1": "1.50"}, "month": "2027-01"}'
    assert redact_key(body, key) == body


def test_fields_named_like_secrets_are_masked():
    body = {
        "apiKey": "abc",
        "key": "sk_live_51",
        "tokens": ["abc", {"value": "t0k3n"}, "def"],
        "owner": {"email": "x", "note": "ask ops@example.com first"},
        "plan": "launch",
    }
    assert json.loads(redact_body(json.dumps(body))) == {
        "apiKey": "[redacted]",
        "key": "[redacted]",
        "tokens": ["[redacted]", {"value": "[redacted]"}, "[redacted]"],
        "owner": {"email": "[redacted]", "note": "ask [redacted] first"},
        "plan": "launch",
    }


def test_what_a_mapping_reads_is_kept_as_written():
    body = (
        '{"rows": [{"key": "search", "used": 0.10, "limit": 1e3}], "tokens_used": "12",'
        ' "token_limit": "unlimited", "metric_key": "documentRetrievals", "planKey": "launch",'
        ' "tokens": {"resets": "2027-02-01T00:00:00Z", "used": 12345678901234567890.10}}'
    )
    assert redact_body(body) == body


def test_a_truncated_body_is_masked_too():
    assert redact_body('\0{"secret": "abc') == '\ufffd{"secret": "[redacted]"'


texts = st.text() | st.sampled_from(["key", "token", "\na@b.c", "é@b.c", "\0", "\\u0000"])
documents = st.recursive(
    texts | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@given(documents, st.booleans())
def test_json_stays_json(document, escaped):
    redacted = redact_body(json.dumps(document, ensure_ascii=escaped))
    assert type(json.loads(redacted)) is type(document)
    assert "\0" not in redacted
