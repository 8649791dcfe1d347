"""A redacted response, and what a mapping makes of it."""

import json
from dataclasses import dataclass, field
from functools import cached_property

from django.utils import timezone

from accounts.models import Account
from dashboard.core import rollover, wording
from dashboard.core.failures import one_line
from dashboard.core.mapping import Mapping, Proposal, drift, parse_body, propose, read
from dashboard.core.mapping.expressions import Missing, find
from dashboard.core.mapping.leaves import leaves_of
from dashboard.core.periods import INSTANT
from dashboard.core.readings import Overage, Reading
from dashboard.core.refusal import Refusal
from dashboard.usage import bodies

SHOWN_LENGTH = 50_000
NOT_REPORTED = "Not reported"


class Sample:
    """It travels in the form, so that editing calls the vendor no further."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.body = parse_body(text)

    @cached_property
    def proposal(self) -> Proposal:
        return propose(self.body)

    @property
    def pretty(self) -> str:
        text = json.dumps(json.loads(self.text), indent=2, ensure_ascii=False)
        return shortened(text.encode(errors="replace").decode())

    @property
    def fields(self) -> list[tuple[str, str]]:
        """Expressions to pick from, each with its value."""
        return [(leaf.path, one_line(_written(leaf.value), 40)) for leaf in leaves_of(self.body)]

    def read(self, mapping: Mapping) -> Reading:
        return read(mapping, self.body, expected=())

    def open_questions(self, mapping: Mapping | None) -> list[str]:
        """A question starts with its fields, and mapping one of them answers it."""
        mapped = set(mapping.expressions if mapping else ())
        return [
            question
            for question in self.proposal.questions
            if mapped.isdisjoint(question.partition(": ")[0].split(", "))
        ]


@dataclass(frozen=True)
class Preview:
    """Without a `fault`, the mapping reads the sample and may be saved."""

    questions: list[str]
    fault: str = ""
    quotas: list[tuple[str, str]] = field(default_factory=list)
    details: list[tuple[str, str]] = field(default_factory=list)


def preview(account: Account, sample: Sample, mapping: Mapping | None) -> Preview:
    questions = sample.open_questions(mapping)
    if mapping is None:
        return Preview(questions, "No quota is certain yet. Complete the mapping.")
    try:
        reading = sample.read(mapping)
        _check_new_fields(account, sample, mapping)
        rollover.place(reading, timezone.now(), previous=None)
    except Refusal as refusal:
        return Preview(questions, str(refusal))
    period = rollover.stated_period(reading)
    days = period and f"{period.start:%-d %b} to {period.end - INSTANT:%-d %b %Y}"
    unread = drift(mapping, sample.body).unmapped
    absent = [quota.name for quota in mapping.quotas if quota.name not in reading.quotas]
    return Preview(
        questions,
        quotas=[(wording.label(n), wording.usage(n, each)) for n, each in reading.quotas.items()],
        details=[
            *((wording.label(name), "Not in this account's response") for name in absent),
            *_overage(reading.overage, account.complete(reading).overage, unread),
            ("Period", days or "The calendar month, in UTC"),
            ("Plan", reading.plan or NOT_REPORTED),
        ],
    )


def _check_new_fields(account: Account, sample: Sample, mapping: Mapping) -> None:
    """A stored field may belong to another plan. One that was just typed is a typo."""
    provider = account.provider
    stored = bodies.mapping_of(provider).expressions if provider.mapping else []
    for expression in (each for each in mapping.expressions if each not in stored):
        try:
            find(expression, sample.body)
        except (Missing, ValueError):
            raise Refusal(f"{expression} is missing from the response.") from None


def shortened(text: str) -> str:
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}\n…"


def _overage(said: Overage, known: Overage, unread: tuple[str, ...]) -> list[tuple[str, str]]:
    def line(name: str) -> str:
        value = getattr(known, name)
        if value is None and f"overage {name}" in unread:
            return "Not mapped yet"
        if value is None:
            return "None known" if name == "cap" else NOT_REPORTED
        by_hand = " (entered by hand)" if getattr(said, name) is None else ""
        if isinstance(value, bool):
            return ("On" if value else "Off") + by_hand
        return wording.money(value, known.currency) + by_hand

    return [("Overage", line("enabled")), ("Spend", line("spend")), ("Cap", line("cap"))]


def _written(value: object) -> str:
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)
