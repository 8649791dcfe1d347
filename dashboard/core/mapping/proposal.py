"""A mapping from one body: what is certain is taken, and the rest is asked."""

from dataclasses import dataclass, replace

from dashboard.core.mapping import values
from dashboard.core.mapping.find_overage import find_overage
from dashboard.core.mapping.find_period import find_period, find_plan
from dashboard.core.mapping.find_quotas import find_quotas
from dashboard.core.mapping.leaves import MAX_LEAVES, Leaf, leaves_of, listing
from dashboard.core.mapping.reader import read
from dashboard.core.mapping.schema import MAX_QUOTAS, Mapping
from dashboard.core.refusal import Refusal

MAX_QUESTIONS = 20


@dataclass(frozen=True)
class Proposal:
    """`draft` also has the doubtful quotas, half filled in, for a person to complete."""

    mapping: Mapping | None
    questions: list[str]
    draft: Mapping
    # Of "spend" and "cap", those that the body seems to hold, certain or not.
    sighted: tuple[str, ...] = ()


def propose(body: object) -> Proposal:
    leaves = leaves_of(body)
    if len(leaves) >= MAX_LEAVES:
        question = f"With {MAX_LEAVES:,} fields or more, write the mapping by hand."
        return Proposal(None, [question], Mapping(()))
    quotas = find_quotas(leaves)
    period, period_questions = find_period(leaves)
    overage, overage_questions, sighted = find_overage(leaves, quotas.subjects)
    questions = quotas.questions + overage_questions + period_questions
    if not quotas.certain and not quotas.questions:
        questions.insert(0, _nothing_found(leaves))
    certain = Mapping(tuple(quotas.certain), period, overage, find_plan(leaves))
    draft = replace(certain, quotas=(*quotas.certain, *quotas.doubtful)[:MAX_QUOTAS])
    mapping = None
    if quotas.certain:
        try:
            read(Mapping.from_json(certain.to_json()), body)
            mapping = certain
        except Refusal as refusal:
            questions.insert(0, str(refusal))
    if len(questions) > MAX_QUESTIONS:
        questions[MAX_QUESTIONS:] = [f"And {len(questions) - MAX_QUESTIONS} more."]
    return Proposal(mapping, questions, draft, sighted)


def _nothing_found(leaves: list[Leaf]) -> str:
    if numbers := [leaf for leaf in leaves if leaf.reads_as(values.number)]:
        return f"{listing(numbers)}: which of these are a monthly quota's use and limit?"
    return "No quota was found: the response has no numbers, or only in rows that have no name."
