"""Any JSON and any expression give a result or a Refusal."""

import json
from contextlib import suppress

import jmespath
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.core.mapping import Mapping, drift, parse_body, propose, read
from dashboard.core.mapping.leaves import leaves_of
from dashboard.core.refusal import Refusal

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
odd_text = st.text("a_'\"`\\ я\0\ud800", max_size=4)
keys = odd_text | st.sampled_from(
    ["used", "limit", "remaining", "total", "metric", "search", "overage", "amount", "cap_cents",
     "enabled", "currency", "period", "start", "end", "plan", "window", "unit"]
)  # fmt: skip
scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), keys,
    st.sampled_from(["2027-01", "9999-12-31T23:59:59-12:00", "1.50", "EUR", "1e99", 1798761600]),
)  # fmt: skip
objects = st.recursive(
    st.dictionaries(keys, scalars, max_size=5),
    lambda inner: st.dictionaries(keys, scalars | inner | st.lists(inner, max_size=3), max_size=4),
    max_leaves=6,
)
bodies = objects.map(lambda body: parse_body(json.dumps(body)))
tokens = [
    "search",
    "used",
    ".",
    "[",
    "]",
    "?",
    "==",
    "'",
    "`",
    "*",
    "|",
    "||",
    "sum(",
    ")",
    "0",
    "@",
]
expressions = st.lists(st.sampled_from(tokens) | odd_text, max_size=7).map("".join)


@seeded
@given(bodies, st.booleans())
def test_a_proposed_mapping_can_be_stored_and_reads_its_body(body, add_quota):
    body |= {"answers": {"used": 1, "limit": 2}} if add_quota else {}
    proposal = propose(body)
    assert all(question.isprintable() for question in proposal.questions)
    if mapping := proposal.mapping:
        assert Mapping.from_json(mapping.to_json()) == mapping == drift(mapping, body).completed
        assert read(mapping, body).quotas.keys().isdisjoint(drift(mapping, body).unmapped)
    else:
        assert proposal.questions


@seeded
@given(bodies)
def test_proposed_paths_mean_the_same_to_the_jmespath_library(body):
    for leaf in leaves_of(body):
        found = jmespath.search(leaf.path, body)
        while isinstance(found, list):
            found = found[0] if found else None
        assert found is leaf.value


@seeded
@given(expressions, bodies)
def test_any_expression_gives_a_sound_number_or_a_refusal(expression, body):
    with suppress(Refusal):
        quota = {"name": "x", "used": expression, "limit": expression}
        meter = read(Mapping.from_json({"quotas": [quota]}), body).quotas["x"]
        assert 0 <= meter.used < 10**15
