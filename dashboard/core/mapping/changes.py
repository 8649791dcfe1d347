"""What a later body has that the stored mapping does not read.

Asked on every poll, while a provider's bodies have few shapes. So the answer is kept by shape.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from dashboard.core.mapping import values
from dashboard.core.mapping.proposal import propose
from dashboard.core.mapping.reader import read
from dashboard.core.mapping.schema import Mapping, OverageFields, QuotaFields
from dashboard.core.refusal import Refusal

MAX_SHAPES = 1024
SPELLING = re.compile(r"""[\s"'`]|\|\s*\[0\]""")


class Drift(NamedTuple):
    # What stays unread: quotas by name, "overage spend" and "overage cap".
    unmapped: tuple[str, ...]
    # With the overage fields that this body makes certain; the same object if there are none.
    completed: Mapping


# By identity, as hashing a mapping is slow. Each entry holds its mapping, so no id is reused.
_by_shape: dict[tuple[int, int], tuple[Mapping, Drift]] = {}


def drift(mapping: Mapping, body: object) -> Drift:
    key = (id(mapping), hash(_shape(body)))
    known = _by_shape.get(key)
    if known is None:
        if len(_by_shape) >= MAX_SHAPES:
            _by_shape.clear()
        known = _by_shape[key] = mapping, _compare(mapping, body)
    return known[1]


def _shape(node: object, in_row: bool = False) -> object:
    """All that a proposal depends on: keys, kinds of value, and the text that names things."""
    if isinstance(node, dict):
        kinds = [int if type(value) is int else _shape(value, in_row) for value in node.values()]
        return (*node, *kinds)
    if isinstance(node, list):
        return tuple([_shape(row, True) for row in node])
    if isinstance(node, str) and (node.isalpha() or (in_row and node[:1].isalpha())):
        return node
    return type(node), values.has_decimals(node)


def _compare(mapping: Mapping, body: object) -> Drift:
    proposal = propose(body)
    draft = proposal.draft
    known = {mark for quota in mapping.quotas for mark in _marks(quota)}
    new = tuple(quota.name for quota in draft.quotas if known.isdisjoint(_marks(quota)))
    overage = _merged(mapping.overage, draft.overage)
    completed = mapping if overage == mapping.overage else replace(mapping, overage=overage)
    try:
        read(completed, body, expected=())
    except Refusal:
        completed = mapping
    money = (f"overage {name}" for name in proposal.sighted if not getattr(completed.overage, name))
    return Drift((*new, *money), completed)


def _marks(quota: QuotaFields) -> list[str]:
    texts = (quota.name, quota.used, quota.remaining, quota.limit)
    return [SPELLING.sub("", text) for text in texts if text]


def _merged(stored: OverageFields, found: OverageFields) -> OverageFields:
    spend, cap = (stored if stored.spend else found), (stored if stored.cap else found)
    cap_unit = (cap.cap_unit or cap.unit) if cap.cap else None
    unit = spend.unit if spend.spend else cap_unit
    merged = OverageFields(
        enabled=stored.enabled or found.enabled,
        spend=spend.spend,
        cap=cap.cap,
        currency=stored.currency or found.currency,
        unit=unit,
        cap_unit=cap_unit if cap_unit != unit else None,
    )
    has_grown = replace(merged, unit=stored.unit, cap_unit=stored.cap_unit) != stored
    return merged if has_grown else stored
