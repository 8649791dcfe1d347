"""Finds the overage switch, spend and cap. A money unit is never told from a number's size."""

from dataclasses import dataclass
from typing import NamedTuple

from dashboard.core.mapping import values
from dashboard.core.mapping import vocabulary as words
from dashboard.core.mapping.candidates import Subject, subject_of
from dashboard.core.mapping.leaves import Leaf, listing
from dashboard.core.mapping.schema import OverageFields

IDLE = words.OVERAGE | words.NOISE | words.MONEY | {"current", "total", "is", "hard", "value"}
# An amount with no other name may be a count of units.
COUNTING = frozenset({"used", "usage", "consumed", "limit", "max"})


class FoundOverage(NamedTuple):
    """`sighted` names the fields that the body seems to hold, certain or not."""

    fields: OverageFields
    questions: list[str]
    sighted: tuple[str, ...]


@dataclass(frozen=True)
class Amount:
    leaf: Leaf
    said: frozenset[str]
    beside_decimals: bool

    @property
    def hints(self) -> frozenset[str]:
        """The words of its own name that tell a unit, or failing that the words around it."""
        leaf = self.leaf
        return leaf.own_words & words.MONEY or (leaf.words | leaf.notes) & words.MONEY

    @property
    def currency(self) -> str | None:
        return next((code for word, code in words.CURRENCIES.items() if word in self.hints), None)

    @property
    def unit(self) -> str | None:
        if named := {words.MONEY_UNITS[word] for word in self.hints & words.MONEY_UNITS.keys()}:
            return named.pop() if len(named) == 1 else None
        value = self.leaf.value
        # Beside a spend of 7.63, a cap of 20.0 is a number of the same kind.
        alike = self.beside_decimals and "." in str(value)
        return "major" if values.has_decimals(value) or alike or self.currency else None

    @property
    def meaning(self) -> frozenset[str]:
        return self.said - IDLE - {"unit"}


def find_overage(leaves: list[Leaf], quotas: set[Subject]) -> FoundOverage:
    leaves = [leaf for leaf in leaves if not leaf.is_aside and not leaf.words & words.OTHER_TIME]
    block = {leaf: said for leaf in leaves if (said := _said(leaf, quotas))}
    decimals = any(values.has_decimals(leaf.value) for leaf in block)
    amounts = [
        Amount(at, said, decimals) for at, said in block.items() if at.reads_as(values.limit)
    ]
    amounts = [each for each in amounts if "unit" not in each.said or "minor" in each.said]
    spends = [each for each in amounts if each.meaning <= words.SPEND and not _is_empty(each)]
    caps = [a for a in amounts if a.meaning & words.CAP and a.meaning <= words.CAP | words.SPEND]

    if not any("currency" in leaf.words for leaf in leaves):
        spends = [each for each in spends if each.hints or not each.meaning <= COUNTING]

    questions: list[str] = []
    spend, cap = _choose(spends, "spend", questions), _choose(caps, "cap", questions)
    if spend and not cap and len(caps) == 1 and caps[0].leaf.value is None and not spend.hints:
        cap = caps[0]  # No cap is set, and it is named like a spend whose unit is known.
        questions.pop()
    if spend and cap and len({spend.currency, cap.currency} - {None}) > 1:
        questions.append(f"{cap.leaf.path}: the cap is not in the currency of the spend.")
        cap = None
    if unplaced := _unplaced(leaves, quotas, spends, caps):
        questions.append(f"{listing(unplaced)}: is the overage spend or its cap among these?")

    money = [amount for amount in (spend, cap) if amount]
    unit = money[0].unit if money else None
    fields = OverageFields(
        enabled=_switch(block, questions),
        spend=spend.leaf.path if spend else None,
        cap=cap.leaf.path if cap else None,
        currency=_currency(money, leaves, questions) if spends or caps else None,
        unit=unit,
        cap_unit=cap.unit if cap and cap.unit != unit else None,
    )
    seen = {"spend": spends or unplaced, "cap": any(each.leaf.value for each in caps)}
    return FoundOverage(fields, questions, tuple(name for name in seen if seen[name]))


def _said(leaf: Leaf, quotas: set[Subject]) -> frozenset[str] | None:
    """The words from "overage" onwards, if the field is about the whole account's overage."""
    for depth, segment in enumerate(leaf.segments):
        if words.OVERAGE.intersection(segment):
            outer = subject_of(frozenset().union(*leaf.segments[:depth]))
            return None if outer in quotas else frozenset().union(*leaf.segments[depth:])
    is_cap = leaf.is_spending_cap and subject_of(leaf.words - leaf.own_words) not in quotas
    return leaf.own_words if is_cap else None


def _is_empty(amount: Amount) -> bool:
    """As in "overage": null, which stands for a whole block."""
    return amount.leaf.value is None and not amount.meaning and not amount.hints


def _choose(amounts: list[Amount], role: str, questions: list[str]) -> Amount | None:
    known = [amount for amount in amounts if amount.unit]
    rivals = [amount for amount in amounts if amount.unit or not amount.meaning <= COUNTING]
    # One amount may be given twice, in cents and in euros.
    senses = {(each.meaning, each.leaf.names[:-1]) for each in rivals}
    if known and len(senses) == 1 and len({each.currency for each in known} - {None}) <= 1:
        return max(known, key=lambda amount: bool(amount.currency))
    paths = listing([amount.leaf for amount in (rivals if known else amounts)])
    if known:
        questions.append(f"{paths}: which one is the overage {role}?")
    elif amounts:
        questions.append(
            f"{paths}: if this is the overage {role}, is it in major units (euros) or minor "
            "(cents)? The response does not tell."
        )
    return None


def _unplaced(
    leaves: list[Leaf], quotas: set[Subject], spends: list[Amount], caps: list[Amount]
) -> list[Leaf]:
    """Numbers that sound like money, while the spend or the cap has not been found."""
    if spends and caps:
        return []
    seen = {amount.leaf for amount in spends + caps}
    money = words.MONEY | words.SPEND - COUNTING | {"budget"}
    return [
        leaf
        for leaf in leaves
        if leaf not in seen
        and leaf.reads_as(values.number)
        and (leaf.own_words & money or leaf.words & words.OVERAGE)
        and (leaf.own_words & money or not any(quota <= leaf.words for quota in quotas))
        and (not spends or leaf.own_words & words.CAP)
    ]


def _switch(block: dict[Leaf, frozenset[str]], questions: list[str]) -> str | None:
    flags = [
        leaf
        for leaf, said in block.items()
        if said - IDLE <= words.ENABLED | {"status", "state"}
        and leaf.reads_as(values.flag)
        and ("enabled" in said or isinstance(leaf.value, bool) or str(leaf.value).isalpha())
        and ("enabled" in said or leaf.value is not None)
        and leaf.own_words not in ({"in", "overage"}, {"is", "overage"}, {"is", "in", "overage"})
    ]
    flags = [leaf for leaf in flags if "enabled" in leaf.own_words] or flags
    if len(flags) > 1:
        questions.append(f"{listing(flags)}: which one says that overage is on?")
    return flags[0].path if len(flags) == 1 else None


def _currency(money: list[Amount], leaves: list[Leaf], questions: list[str]) -> str | None:
    if named := next((amount.currency for amount in money if amount.currency), None):
        return f"'{named}'"
    stated = [
        leaf
        for leaf in leaves
        if (leaf.words - IDLE - {"code"} == {"currency"} or leaf.own_words == {"currency"})
        and leaf.reads_as(values.currency)
    ]
    stated = [leaf for leaf in stated if leaf.words & words.OVERAGE] or stated
    if len({values.currency(leaf.value) for leaf in stated}) > 1:
        questions.append(f"{listing(stated)}: which one is the currency of the overage?")
        return None
    return min(stated, key=lambda leaf: len(leaf.names)).path if stated else None
