"""Which of an account's quotas each operation draws on. The vendor's names are data."""

from collections.abc import Iterable
from functools import lru_cache

from dashboard.core.mapping.vocabulary import singular, split

_WORDS = {
    "search": {"search"},
    "document": {"document", "doc", "retrieval"},
    "answer": {"answer"},
}


def quotas_by_operation(quota_names: Iterable[str]) -> dict[str, str]:
    """An operation is left out unless exactly one quota is named after it, and it alone."""
    candidates: dict[str, list[str]] = {}
    for name in quota_names:
        if len(fitting := _operations_in(name)) == 1:
            candidates.setdefault(fitting[0], []).append(name)
    return {operation: names[0] for operation, names in candidates.items() if len(names) == 1}


@lru_cache
def _operations_in(name: str) -> tuple[str, ...]:
    words = set(map(singular, split(name)))
    return tuple(operation for operation in _WORDS if words & _WORDS[operation])
