"""Finds the bounds of the period that the counts belong to, and the plan's name."""

from collections.abc import Callable

from dashboard.core.mapping import values
from dashboard.core.mapping import vocabulary as words
from dashboard.core.mapping.leaves import Leaf, listing
from dashboard.core.mapping.schema import PeriodFields

# A subscription's own dates need not be those of the quotas.
ELSEWHERE = words.OTHER_TIME - {"next"} | words.OVERAGE | {"subscription", "plan", "trial"}
PLAIN = words.PERIOD | words.TIME


def find_period(leaves: list[Leaf]) -> tuple[PeriodFields, list[str]]:
    dates = [
        leaf
        for leaf in leaves
        if leaf.value and not leaf.is_aside and not leaf.words & ELSEWHERE
        if leaf.reads_as(values.start)
    ]
    months = [leaf for leaf in dates if values.is_month(leaf.value) and _says(leaf, words.PERIOD)]
    starts = [leaf for leaf in dates if _says(leaf, words.START) and "next" not in leaf.words]
    ends = [leaf for leaf in dates if _says(leaf, words.END) and _ends_this_period(leaf)]
    questions: list[str] = []
    start = _agreed(starts + months, values.start, "start", questions)
    end = _agreed(ends + months, values.end, "end", questions)
    if start and end and not _is_a_month(start, end):
        questions.append(f"{listing([start, end])}: left out, as they do not span a month.")
        start = end = None
    return PeriodFields(start.path if start else None, end.path if end else None), questions


def find_plan(leaves: list[Leaf]) -> str | None:
    labels = words.PLAN | {"name", "code", "slug", "id", "current", "subscription"}
    plans = [
        leaf
        for leaf in leaves
        if isinstance(leaf.value, str) and leaf.words & words.PLAN and leaf.own_words <= labels
        if leaf.words <= labels | words.NOISE | words.ROLES
    ]
    plans.sort(key=lambda leaf: "id" in leaf.own_words)
    return plans[0].path if plans else None


def _says(leaf: Leaf, bound: frozenset[str]) -> bool:
    """It is named for this bound and nothing else, and is not the date of some other thing."""
    if not leaf.own_words & bound or not leaf.own_words <= bound | PLAIN:
        return False
    return bool(leaf.words & (words.PERIOD | {"reset"})) or leaf.words <= bound | PLAIN | {"data"}


def _ends_this_period(leaf: Leaf) -> bool:
    return "next" not in leaf.words or "reset" in leaf.words


def _agreed(
    leaves: list[Leaf], convert: Callable[[object], object], bound: str, questions: list[str]
) -> Leaf | None:
    if len({convert(leaf.value) for leaf in leaves}) > 1:
        questions.append(f"{listing(leaves)}: which one is the {bound} of the period?")
        return None
    return min(leaves, key=lambda leaf: len(leaf.names), default=None)


def _is_a_month(start: Leaf, end: Leaf) -> bool:
    first, last = values.start(start.value), values.end(end.value)
    return bool(first and last and 27 <= (last - first).days <= 31)
