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
        return self.roles[LIMIT] or [leaf for leaf in self.roles[VAGUE] if self._adds_up_to(leaf)]

    @property
    def says_monthly(self) -> bool:
        return any(leaf.words & words.MONTHLY for leaf in self.leaves)

    def lacks(self, bare: Leaf) -> bool:
        """Beside searches_limit, and nothing else about them, "searches" is the count."""
        beside = [leaf.names[:-1] for leaf in self.leaves] == [bare.names[:-1]]
        return bool(beside and self.roles[LIMIT] and bare.own_words & words.METERED)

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


def candidates_in(leaves: list[Leaf]) -> tuple[list[Candidate], list[Leaf]]:
    """The groups, and the numbers that have no role."""
    groups: dict[Subject, Candidate] = {}
    numbers = [leaf for leaf in leaves if _may_be_a_figure(leaf)]
    for leaf in numbers:
        if role := role_of(leaf):
            subject = subject_of(leaf.words)
            groups.setdefault(subject, Candidate(subject)).roles[role].append(leaf)
    strays = []
    for leaf in (leaf for leaf in numbers if not role_of(leaf)):
        group = groups.get(subject_of(leaf.words))
        if group and group.lacks(leaf):
            group.roles[USED].append(leaf)
        else:
            strays.append(leaf)
    return list(groups.values()), strays


def role_of(leaf: Leaf) -> str | None:
    """The innermost name that has a role word decides: limits.search, but quotas.search.used."""
    if role := next(filter(None, map(role_in, reversed(leaf.segments))), None):
        return role
    if {"this", "month"} <= leaf.own_words:
        return USED
    return LIMIT if {"per", "month"} <= leaf.own_words else None


def subject_of(said: frozenset[str]) -> Subject:
    subject = said - words.ROLES - words.NOISE
    subject = subject - words.FILLER or subject
    return subject - words.ACTS or subject


def role_in(segment: tuple[str, ...]) -> str | None:
    return next((tier[w] for tier in words.ROLE_TIERS for w in segment[::-1] if w in tier), None)


def _may_be_a_figure(leaf: Leaf) -> bool:
    elsewhere = words.OVERAGE | words.OTHER_TIME | words.GAUGES
    if leaf.is_aside or leaf.words & elsewhere or leaf.is_spending_cap:
        return False
    return leaf.reads_as(values.limit) or leaf.reads_as(values.number)
