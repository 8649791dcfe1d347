"""JMESPath, evaluated strictly.

The library parses. Its own evaluator answers null for a typo, which would read as "unlimited",
and lets a short expression build a huge value. So the part of the language that picks values out
is evaluated here: a missing field raises, and no result outgrows the body.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jmespath

from dashboard.core.mapping import values
from dashboard.core.refusal import Refusal

MAX_LENGTH = 300

Lookup = Callable[[Any], Any]


class Missing(Exception):
    """The expression leads to nothing in this body."""


class UnderNull(Missing):
    """The object that would hold the field is there, and is null."""


@lru_cache(maxsize=4096)
def compiled(expression: str) -> Lookup:
    if len(expression) > MAX_LENGTH:
        raise Refusal(f"is longer than {MAX_LENGTH} characters")
    if not expression.isprintable():
        raise Refusal("holds a line break or a control character")
    try:
        tree = jmespath.compile(expression).parsed
    except (ValueError, RecursionError):
        raise Refusal("is not a JMESPath expression") from None
    return _build(tree)


def find(expression: str, body: object) -> object:
    """The one value at `expression`. A filter must match exactly one row."""
    return _single(compiled(expression)(body))


def _single(found: object) -> object:
    while isinstance(found, list):
        if not found:
            raise Missing
        if len(found) > 1:
            raise ValueError(f"gives {len(found)} values, not one")
        found = found[0]
    return found


def _build(node: Any) -> Lookup:
    match node:
        case {"type": "field", "value": key} | {"type": "index", "value": key}:
            return _walk([key])
        case {"type": "literal", "value": value}:
            return lambda _: value
        case {"type": "identity" | "current"}:
            return lambda value: value
        case {"type": "subexpression" | "index_expression" | "pipe", "children": steps}:
            if all(step["type"] == "field" for step in steps):
                return _walk([step["value"] for step in steps])
            return _chain([_build(step) for step in steps])
        case {"type": "flatten", "children": [rows]}:
            return _build(rows)
        case {"type": "projection" | "value_projection", "children": [rows, pick]}:
            return _project(_build(rows), _build(pick), lambda _: True)
        case {"type": "filter_projection", "children": [rows, pick, test]}:
            return _project(_build(rows), _build(pick), _test(test))
        case {"type": "or_expression", "children": [first, second]}:
            return _either(_build(first), _build(second))
        case {"type": "function_expression", "value": "sum", "children": [terms]}:
            return _chain([_terms(terms), _sum])
    raise Refusal("may use only fields, [0], [*], [?field=='text'], ||, sum() and literals")


def _terms(node: Any) -> Lookup:
    if node["type"] != "multi_select_list":
        return _build(node)
    terms = [_build(term) for term in node["children"]]
    return lambda value: [_single(term(value)) for term in terms]


def _test(node: Any) -> Lookup:
    match node:
        case {"type": "and_expression", "children": [left, right]}:
            first, second = _test(left), _test(right)
            return lambda row: first(row) and second(row)
        case {
            "type": "comparator",
            "value": "eq" | "ne" as comparison,
            "children": [{"type": "field", "value": key}, {"type": "literal", "value": wanted}],
        }:
            equal = comparison == "eq"
            return lambda row: isinstance(row, dict) and (row.get(key) == wanted) is equal
    raise Refusal("may filter only by field=='text' or field!='text', joined by &&")


def _walk(keys: list[str | int]) -> Lookup:
    def walk(value: Any) -> Any:
        try:
            for key in keys:
                if isinstance(value, str):
                    raise Missing
                value = value[key]
        except (LookupError, TypeError):
            raise (UnderNull if value is None else Missing) from None
        return value

    return walk


def _chain(steps: list[Lookup]) -> Lookup:
    def chain(value: Any) -> Any:
        for step in steps:
            value = step(value)
        return value

    return chain


def _project(rows: Lookup, pick: Lookup, test: Lookup) -> Lookup:
    return lambda value: [pick(row) for row in _rows(rows(value)) if test(row)]


def _either(first: Lookup, second: Lookup) -> Lookup:
    def either(value: Any) -> Any:
        try:
            found = first(value)
        except Missing:
            return second(value)
        return second(value) if found is None or found == [] else found

    return either


def _sum(terms: object) -> object:
    if not (rows := _rows(terms)):
        raise Missing
    return sum(map(values.amount, rows))


def _rows(value: object) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    if not isinstance(value, list):
        raise Missing
    return value
