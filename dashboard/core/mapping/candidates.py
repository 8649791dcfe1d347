"""Groups a body's numbers by what they count.

Every layout comes to the same thing. In quotas.search.used, usage.search, searches_used and
items[?metric=='search'].used, one word gives the number's role and the rest say what is counted.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from dashboard.core.mapping import values
from dashboard.core.mapping import vocabulary as words
from dashboard.core.mapping.leaves import Leaf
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
        return self.roles[LIMIT]

    @property
    def says_monthly(self) -> bool:
        return any(leaf.words & words.MONTHLY for leaf in self.leaves)

    def is_count(self, bare: Leaf) -> bool:
        """Beside searches_limit, "searches" is the count; so is "value" in a row about them."""
        beside = any(leaf.names[:-1] == bare.names[:-1] for leaf in self.limits)
        named = bare.own_words & words.METERED or bare.own_words <= words.FILLER - {"amount"}
        return bool(beside and named and self.subject & words.METERED)

    def settle(self) -> None:
        """Gives a "total" the role that the other figures prove, and drops a partial count."""
        roles = self.roles
        roles[USED] = [leaf for leaf in roles[USED] if not is_partial(leaf)] or roles[USED]
        totals = [leaf for leaf in roles[VAGUE] if "total" in leaf.own_words]
        if len(totals) != 1 or len(roles[REMAINING]) != 1:
            return
        if not roles[LIMIT] and _add_up(*roles[USED], *roles[REMAINING], *totals):
            roles[LIMIT], roles[VAGUE] = totals, []
        elif not roles[USED] and _add_up(*totals, *roles[REMAINING], *roles[LIMIT]):
            roles[USED], roles[VAGUE] = totals, []


def candidates_in(leaves: list[Leaf]) -> tuple[list[Candidate], list[Leaf]]:
    """The groups, and the numbers that have no role."""
    groups: dict[Subject, Candidate] = {}
    numbers = [leaf for leaf in leaves if _may_be_a_figure(leaf)]
    for leaf in numbers:
        if role := role_of(leaf):
            subject = subject_of(leaf.words)
            groups.setdefault(subject, Candidate(subject)).roles[role].append(leaf)
    uncounted = {subject: group for subject, group in groups.items() if not group.roles[USED]}
    strays = []
    for leaf in (leaf for leaf in numbers if not role_of(leaf)):
        group = uncounted.get(subject_of(leaf.words))
        if group and group.is_count(leaf):
            group.roles[USED].append(leaf)
        else:
            strays.append(leaf)
    for group in groups.values():
        group.settle()
    return list(groups.values()), strays


def is_partial(count: Leaf) -> bool:
    """As in included_used, which stops at the limit while overage goes on."""
    return "included" in count.own_words


def role_of(leaf: Leaf) -> str | None:
    """The innermost name that has a role word decides: limits.search, but quotas.search.used."""
    if role := next(filter(None, map(role_in, reversed(leaf.segments))), None):
        return role
    if {"this", "month"} <= leaf.own_words:
        return USED
    in_plan = leaf.words & words.PLAN and leaf.own_words & words.METERED
    return LIMIT if in_plan or {"per", "month"} <= leaf.own_words else None


def subject_of(said: frozenset[str]) -> Subject:
    subject = said - words.ROLES - words.NOISE
    subject = subject - words.FILLER or subject
    return subject - words.ACTS or subject


def role_in(segment: tuple[str, ...]) -> str | None:
    return next((tier[w] for tier in words.ROLE_TIERS for w in segment[::-1] if w in tier), None)


def _may_be_a_figure(leaf: Leaf) -> bool:
    elsewhere = words.OVERAGE | words.OTHER_TIME
    if leaf.is_aside or leaf.is_gauge or leaf.is_spending_cap or leaf.words & elsewhere:
        return False
    return leaf.reads_as(values.limit) or leaf.reads_as(values.number)


def _add_up(*leaves: Leaf) -> bool:
    """Whether these are a use, a remainder and their sum. With nothing left, that is no proof."""
    try:
        used, left, whole = (values.amount(leaf.value) for leaf in leaves)
    except ValueError:
        return False
    return left > 0 and used + left == whole
