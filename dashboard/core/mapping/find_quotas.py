"""Decides which groups of numbers are certainly monthly quotas, and what to ask of the rest."""

from collections import Counter
from dataclasses import dataclass, field, replace

from dashboard.core.mapping import values
from dashboard.core.mapping import vocabulary as words
from dashboard.core.mapping.candidates import (
    Candidate,
    Subject,
    candidates_in,
    is_partial,
    role_in,
    role_of,
)
from dashboard.core.mapping.leaves import Leaf, listing
from dashboard.core.mapping.schema import MAX_QUOTAS, QuotaFields, name_fault
from dashboard.core.mapping.vocabulary import USED, VAGUE


@dataclass
class Found:
    """`doubtful` are quotas with a question open, filled in as far as is known."""

    certain: list[QuotaFields] = field(default_factory=list)
    doubtful: list[QuotaFields] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    subjects: set[Subject] = field(default_factory=set)


def find_quotas(leaves: list[Leaf]) -> Found:
    candidates, strays = candidates_in(leaves)
    if len(candidates) > 4 * MAX_QUOTAS:
        return Found(questions=["There are too many counts to choose from."])
    found = Found(subjects={each.subject for each in candidates if each.counts and each.subject})
    for candidate, name in zip(candidates, _names(candidates), strict=True):
        quota = _fields(candidate, name)
        if doubt := _doubt(candidate, name, candidates, leaves):
            if _is_worth_asking(candidate, found.subjects):
                found.questions.append(f"{listing(candidate.leaves)}: {doubt}")
            if candidate.counts and len(candidate.leaves) > 1:
                found.doubtful.append(quota)
        else:
            found.certain.append(quota)
    if unplaced := _unplaced(strays, found.subjects):
        found.questions.append(f"{listing(unplaced)}: is a quota's use or limit among these?")
    windows = [leaf for leaf in leaves if (leaf.words | leaf.notes) & words.LONG_WINDOW]
    if counted := [leaf for leaf in windows if role_of(leaf) == USED]:
        found.questions.append(f"{listing(counted)}: left out, as not counted by the month.")
    return found


def _doubt(
    candidate: Candidate, name: str, candidates: list[Candidate], leaves: list[Leaf]
) -> str | None:
    counts, limits = candidate.counts, candidate.limits
    if candidate.roles[VAGUE] and not (candidate.roles[USED] and limits):
        return f"is {listing(candidate.roles[VAGUE])} the limit, the use, or what remains?"
    if not (counts and limits):
        return "which field holds the limit?" if counts else "which field holds the use?"
    if len(counts) > 1 or len(limits) > 1:
        return f"which one is the {'use' if len(counts) > 1 else 'limit'}?"
    if not counts[0].reads_as(values.amount if candidate.roles[USED] else values.number):
        return "the count is not a number of zero or more."
    if candidate.roles[USED] and is_partial(counts[0]):
        return "is this the whole use? To add the overage to it, write sum([one, other])."
    if _may_mean_unlimited(limits[0]):
        return "is this a real limit, or does it stand for none?"
    metered = candidate.subject & words.METERED
    if (counts[0].words if metered else counts[0].words | counts[0].notes) & set(words.MONEY_UNITS):
        return "this counts money. Is it a quota, or the overage spend and its cap?"
    if not candidate.subject and sum(role_of(leaf) == USED for leaf in leaves) > 1:
        return "what does this count, and in what unit?"
    if not (candidate.says_monthly or metered) and any(
        other.says_monthly and other.counts and other.limits for other in candidates
    ):
        return "other quotas are called monthly and this is not. Is it one?"
    return f"this {fault}." if (fault := name_fault(name)) else None


def _may_mean_unlimited(leaf: Leaf) -> bool:
    if not leaf.reads_as(values.limit):
        return True
    limit = values.limit(leaf.value)
    return limit is not None and (limit >= 10**12 or "unlimited" in leaf.notes)


def _is_worth_asking(candidate: Candidate, subjects: set[Subject]) -> bool:
    """Not so for a stray detail of a quota, which has its role only from what encloses it."""
    if all(leaf.value is None for leaf in candidate.leaves):
        return False
    if all(leaf.own_words & (words.START | words.END) - {"to"} for leaf in candidate.leaves):
        return False
    if any(role_in(leaf.segments[-1]) for leaf in candidate.leaves):
        return True
    return not any(subject < candidate.subject for subject in subjects)


def _unplaced(strays: list[Leaf], subjects: set[Subject]) -> list[Leaf]:
    """Numbers in unknown words, that name something metered or come as a pair in an object."""
    other = words.MONEY | words.SPEND | words.START | words.END | words.PERIOD
    numbers = [
        leaf
        for leaf in strays
        if leaf.value is not None and not leaf.own_words & other
        if not any(subject <= leaf.words for subject in subjects)
    ]
    together = Counter(leaf.names[:-1] for leaf in numbers if len(leaf.names) > 1)
    return [n for n in numbers if n.words & words.METERED or together[n.names[:-1]] > 1]


def _fields(candidate: Candidate, name: str) -> QuotaFields:
    limit, count = (
        leaves[0].path if len(leaves) == 1 else None
        for leaves in (candidate.limits, candidate.counts)
    )
    quota = QuotaFields(name, limit=limit)
    return replace(quota, used=count) if candidate.roles[USED] else replace(quota, remaining=count)


def _names(candidates: list[Candidate]) -> list[str]:
    """The innermost name that says what is counted; the whole path where two would clash."""
    parts = [_name_parts(candidate) for candidate in candidates]
    taken = Counter(part[-1] for part, each in zip(parts, candidates, strict=True) if each.counts)
    return [part[-1] if taken[part[-1]] <= 1 else "_".join(part) for part in parts]


def _name_parts(candidate: Candidate) -> list[str]:
    leaf = (candidate.counts or candidate.leaves)[0]
    telling = candidate.subject | words.ACTS
    parts = [
        "_".join(word for word in words.split(name) if words.meaning(word) in telling)
        for name in leaf.names
    ]
    return [part for part in parts if part] or ["usage"]
