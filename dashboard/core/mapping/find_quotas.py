"""Pairs each count with its limit.

Every layout comes to the same thing. In quotas.search.used, usage.search, searches_used and
items[?metric=='search'].used, one word gives the number's role and the rest say what is counted.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from dashboard.core.mapping import values
from dashboard.core.mapping import vocabulary as words
from dashboard.core.mapping.leaves import Leaf, listing
from dashboard.core.mapping.schema import QuotaFields, name_fault
from dashboard.core.mapping.vocabulary import LIMIT, REMAINING, USED, VAGUE

Subject = frozenset[str]


@dataclass
class Candidate:
    """The numbers that speak of one subject, by role."""

    subject: Subject
    roles: dict[str, list[Leaf]] = field(default_factory=lambda: defaultdict(list))

    @property
    def leaves(self) -> list[Leaf]:
        return [leaf for leaves in self.roles.values() for leaf in leaves]

    @property
    def counts(self) -> list[Leaf]:
        return self.roles[USED] or self.roles[REMAINING]

    @property
    def limits(self) -> list[Leaf]:
        return self.roles[LIMIT] or [leaf for leaf in self.roles[VAGUE] if self._adds_up_to(leaf)]

    @property
    def says_monthly(self) -> bool:
        return any(leaf.words & words.MONTHLY for leaf in self.leaves)

    def _adds_up_to(self, total: Leaf) -> bool:
        """A total is the limit if it is what was used and what is left together."""
        try:
            used, left, whole = (
                values.amount(leaf.value)
                for leaf in (*self.roles[USED], *self.roles[REMAINING], total)
            )
        except ValueError:
            return False
        return "total" in total.own_words and left > 0 and used + left == whole


@dataclass
class Found:
    """`doubtful` are quotas with a question open, filled in as far as is known."""

    certain: list[QuotaFields] = field(default_factory=list)
    doubtful: list[QuotaFields] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    subjects: set[Subject] = field(default_factory=set)


def find_quotas(leaves: list[Leaf]) -> Found:
    candidates = _candidates(leaves)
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
    windows = [leaf for leaf in leaves if (leaf.words | leaf.notes) & words.LONG_WINDOW]
    if counted := [leaf for leaf in windows if role_of(leaf) == USED]:
        found.questions.append(f"{listing(counted)}: left out, as not counted by the month.")
    return found


def role_of(leaf: Leaf) -> str | None:
    """The innermost name that has a role word decides: limits.search, but quotas.search.used."""
    return next(filter(None, map(_role, reversed(leaf.segments))), None)


def subject_of(said: frozenset[str]) -> Subject:
    subject = said - words.ROLES - words.NOISE
    return subject - words.FILLER or subject


def _role(segment: tuple[str, ...]) -> str | None:
    return next((tier[w] for tier in words.ROLE_TIERS for w in segment[::-1] if w in tier), None)


def _candidates(leaves: list[Leaf]) -> list[Candidate]:
    candidates: dict[Subject, Candidate] = {}
    for leaf in leaves:
        if leaf.is_aside or leaf.words & (words.OVERAGE | words.OTHER_TIME | words.GAUGES):
            continue
        if leaf.is_spending_cap:
            continue
        role = role_of(leaf) or (LIMIT if {"per", "month"} <= leaf.own_words else None)
        if role and (leaf.reads_as(values.limit) or leaf.reads_as(values.number)):
            subject = subject_of(leaf.words)
            candidates.setdefault(subject, Candidate(subject)).roles[role].append(leaf)
    return list(candidates.values())


def _doubt(
    candidate: Candidate, name: str, candidates: list[Candidate], leaves: list[Leaf]
) -> str | None:
    counts, limits = candidate.counts, candidate.limits
    if not (counts and limits):
        if candidate.roles[VAGUE]:
            return f"is {listing(candidate.roles[VAGUE])} the limit, the use, or what remains?"
        return "which field holds the limit?" if counts else "which field holds the use?"
    if len(counts) > 1 or len(limits) > 1:
        return f"which one is the {'use' if len(counts) > 1 else 'limit'}?"
    if not counts[0].reads_as(values.amount if candidate.roles[USED] else values.number):
        return "the count is not a number of zero or more."
    if not limits[0].reads_as(_modest_limit):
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


def _modest_limit(value: object) -> None:
    if (values.limit(value) or 0) >= 10**12:
        raise ValueError


def _is_worth_asking(candidate: Candidate, subjects: set[Subject]) -> bool:
    """Not so for a stray detail of a quota, which has its role only from what encloses it."""
    if all(leaf.value is None for leaf in candidate.leaves):
        return False
    if all(leaf.own_words & (words.START | words.END) - {"to"} for leaf in candidate.leaves):
        return False
    if any(_role(leaf.segments[-1]) for leaf in candidate.leaves):
        return True
    return not any(subject < candidate.subject for subject in subjects)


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
    parts = [
        "_".join(word for word in words.split(name) if words.singular(word) in candidate.subject)
        for name in leaf.names
    ]
    return [part for part in parts if part] or ["usage"]
