"""A body as a flat list of values, each with the expression and the words that lead to it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from dashboard.core.mapping import values
from dashboard.core.mapping import vocabulary as words
from dashboard.core.mapping.expressions import MAX_LENGTH

MAX_LEAVES = 2000
MAX_ROWS = 200
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
PHRASES = re.compile(
    r"(?i)on[_ -]?demand|pay[_ -]?as[_ -]?you[_ -]?go|over[_ -]?quota|extra[_ -]?usage"
)


@dataclass(frozen=True)
class Leaf:
    """`names` are the keys and row names on the way; `notes` are the words said beside it."""

    path: str = ""
    names: tuple[str, ...] = ()
    notes: frozenset[str] = frozenset()
    value: object = None

    @cached_property
    def segments(self) -> list[tuple[str, ...]]:
        plain = (PHRASES.sub("_overage_", name) for name in self.names)
        return [tuple(map(words.meaning, words.split(name))) for name in plain]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset().union(*self.segments)

    @property
    def own_words(self) -> frozenset[str]:
        return frozenset(self.segments[-1])

    @property
    def is_aside(self) -> bool:
        """About something other than this month's quotas and spend."""
        own = self.segments[-1]
        per_something = "per" in own and own[-1] not in words.PERIOD | words.ROLES
        windowed = (self.words | self.notes) & words.WINDOW
        return bool(per_something or windowed or self.words & words.NOT_A_QUOTA)

    @property
    def is_gauge(self) -> bool:
        """A size, or how many there are right now. An active_plan is neither."""
        gauges = (set(name) for name in self.segments if words.GAUGES.intersection(name))
        return "result" in self.own_words or any(
            not n & (words.PLAN | words.PERIOD) for n in gauges
        )

    @property
    def is_spending_cap(self) -> bool:
        """Only overage has a cap in money, so that needs no further label."""
        own = self.own_words
        says_spend = own & words.CAP and own & {"spend", "spending"}
        is_money = own & words.MONEY or values.has_decimals(self.value)
        return bool(says_spend or (own & {"cap", "budget"} and is_money))

    def reads_as(self, convert: Callable[[object], object]) -> bool:
        try:
            convert(self.value)
        except ValueError:
            return False
        return True


def leaves_of(body: object) -> list[Leaf]:
    return [leaf for leaf in islice(_descend(body, Leaf()), MAX_LEAVES) if leaf.names]


def listing(leaves: list[Leaf]) -> str:
    shown = ", ".join(leaf.path for leaf in leaves[:8])
    return f"{shown} and {len(leaves) - 8} more" if len(leaves) > 8 else shown


def _descend(node: object, at: Leaf) -> Iterator[Leaf]:
    if len(at.path) > MAX_LENGTH or not at.path.isprintable():
        return
    if isinstance(node, dict):
        notes = at.notes.union(*(_note(key, value) for key, value in node.items()))
        for key, child in node.items():
            path = f"{at.path}.{_quoted(key)}" if at.path else _quoted(key)
            yield from _descend(child, Leaf(path, (*at.names, key), notes))
    elif isinstance(node, list):
        rows = [row for row in node if isinstance(row, dict)]
        if len(rows) <= MAX_ROWS:
            yield from _descend_rows(rows, at, alone=len(node) == 1)
    else:
        yield Leaf(at.path, at.names, at.notes, node)


def _descend_rows(rows: list[dict[str, Any]], at: Leaf, alone: bool) -> Iterator[Leaf]:
    """A row is found by its name, since its position may change."""
    keys = _naming_keys(rows)
    for row in rows:
        if keys:
            test = " && ".join(f"{_quoted(key)}=={_literal(row[key])}" for key in keys)
            named = Leaf(f"{at.path}[?{test}]", (*at.names, row[keys[0]]), at.notes)
            yield from _descend(row, named)
        elif alone:
            yield from _descend(row, Leaf(f"{at.path}[0]", at.names, at.notes))


def _naming_keys(rows: list[dict[str, Any]]) -> tuple[str, ...]:
    """The key that tells the rows apart; or two, such as the metric and its window."""
    shared = [
        key
        for key in (islice(rows[0], 50) if rows else ())
        if all(isinstance(row.get(key), str) for row in rows)
    ]
    names = [key for word in words.ROW_NAMES for key in shared if _is_name(key, word)]
    # Keys whose text is something that the vendor meters come first, whatever they are called.
    names = [key for key in names + shared if any(_is_metered(row[key]) for row in rows)] + names
    windows = [key for key in shared if _is_window_key(key)]
    for name in names:
        for keys in ((name,), *((name, window) for window in windows)):
            if len({tuple(row[key] for key in keys) for row in rows}) == len(rows):
                return keys
    return ()


def _is_name(key: str, word: str) -> bool:
    parts = words.split(key)
    return word in parts and all(part in words.ROW_NAMES or part == "usage" for part in parts)


def _is_metered(name: str) -> bool:
    return any(words.meaning(word) in words.METERED for word in words.split(name[:100]))


def _is_window_key(key: str) -> bool:
    named = set(map(words.singular, words.split(key[:100]))) - {"limit", "quota", "usage"}
    return bool(named) and named <= words.WINDOW_KEYS


def _note(key: str, value: object) -> set[str]:
    """What a field such as "window": "minute" or "unit": "cents" says of its neighbours."""
    named = set(map(words.singular, words.split(key[:100])))
    if named - {"second", "s", "minutes"} == {"window"} and type(value) is int:
        return {"second"} if value <= 7 * 86400 else set()
    if not isinstance(value, str):
        return named & {"unlimited"} if value is True else set()
    said = set(map(words.singular, words.split(value[:100])))
    if "unit" in named and named <= {"unit", "amount", "currency", "money", "overage"}:
        return said & (words.MONEY | words.WINDOW)
    is_window = _is_window_key(key) and not said & {"30", "30d"}
    return said & words.WINDOW if is_window else set()


def _quoted(key: str) -> str:
    if IDENTIFIER.fullmatch(key):
        return key
    return json.dumps(key, ensure_ascii=not key.isprintable())


def _literal(text: str) -> str:
    if text.isprintable() and not set(text) & set("'\\"):
        return f"'{text}'"
    return "`" + json.dumps(text).replace("`", "\\u0060") + "`"
