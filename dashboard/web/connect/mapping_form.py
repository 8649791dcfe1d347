"""A mapping as form fields, and back."""

from dataclasses import asdict
from typing import Any, Self

from django import forms
from django.http import QueryDict

from dashboard.core.mapping import Mapping, Proposal
from dashboard.core.mapping.schema import MAX_QUOTAS, OverageFields, QuotaFields
from dashboard.core.refusal import Refusal

# Stands for an overage field that was cleared, so that no later poll fills it in again.
NEVER = "`null`"
UNITS = (
    ("", "Choose…"),
    ("major", "Major: 7.63"),
    ("minor", "Minor: 763 cents"),
    ("micro", "Micro: 7630000"),
)
COUNTS = [
    (f"{role} {unit}".strip(), label + suffix)
    for unit, suffix in (("", ""), ("minor", ", in cents"), ("micro", ", in millionths"))
    for role, label in (("used", "What was used"), ("remaining", "What remains"))
]


def _expression(label: str, help_text: str = "") -> forms.CharField:
    attrs = {"list": "fields", "class": "mono", "autocomplete": "off", "spellcheck": "false"}
    widget = forms.TextInput(attrs)
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class QuotaForm(forms.Form):
    wanted = forms.BooleanField(label="Track", required=False, initial=True)
    name = forms.CharField(label="Quota name", required=False)
    kind = forms.ChoiceField(label="The count is", choices=COUNTS)
    count = _expression("Count")
    limit = _expression("Limit")

    def to_json(self) -> dict[str, str] | None:
        row = self.cleaned_data
        if not row.get("wanted") or not (row["name"] or row["count"] or row["limit"]):
            return None
        role, _, unit = row["kind"].partition(" ")
        return {"name": row["name"], role: row["count"], "limit": row["limit"], "unit": unit}


class DetailsForm(forms.Form):
    spend = _expression("Spend so far")
    unit = forms.ChoiceField(label="Unit of the spend", choices=UNITS, required=False)
    cap = _expression("Cap")
    cap_unit = forms.ChoiceField(label="Unit of the cap", choices=UNITS, required=False)
    enabled = _expression("Is it on?")
    currency = _expression("Currency", "A field, or a code in quotes: 'EUR'.")
    start = _expression("Period start")
    end = _expression("Period end")
    plan = _expression("Plan name")

    def overage(self, proposed: OverageFields) -> dict[str, str]:
        data = self.cleaned_data
        for amount, unit in (("spend", "unit"), ("cap", "cap_unit")):
            if data[amount] not in ("", NEVER) and not data[unit]:
                raise Refusal(f"Choose the unit of the {amount}. It is never guessed.")
        fields = {
            name: data[name] or (NEVER if getattr(proposed, name) else "")
            for name in ("spend", "cap", "enabled", "currency")
        }
        unit = data["unit"] or ("major" if fields["spend"] else "")
        cap_unit = (data["cap_unit"] or "major") if fields["cap"] else unit
        return {**fields, "unit": unit, "cap_unit": "" if cap_unit == unit else cap_unit}


QuotaForms = forms.formset_factory(QuotaForm, extra=0, max_num=MAX_QUOTAS, absolute_max=MAX_QUOTAS)


class MappingForm:
    def __init__(self, data: QueryDict | None = None, **initial: Any) -> None:
        self.quotas = QuotaForms(data, prefix="quota", initial=initial.pop("quotas", None))
        self.details = DetailsForm(data, initial=initial)

    @classmethod
    def showing(cls, mapping: Mapping | None, proposal: Proposal, offered: list[str]) -> Self:
        """The mapping and the `offered` quotas that it lacks, or else the proposal's draft."""
        rows = [_row(quota, True) for quota in mapping.quotas] if mapping else []
        for quota in proposal.draft.quotas:
            if mapping is None or quota.name in offered:
                rows.append(_row(quota, wanted=mapping is None))
        shown = mapping or proposal.draft
        overage = asdict(shown.overage)
        if shown.overage.cap:
            overage["cap_unit"] = shown.overage.cap_unit or shown.overage.unit
        return cls(quotas=rows or [{}], plan=shown.plan, **overage, **asdict(shown.period))

    @classmethod
    def with_blank_row(cls, data: QueryDict) -> Self:
        count = cls(data).quotas.total_form_count()
        data = data.copy()
        data["quota-TOTAL_FORMS"] = str(count + 1)
        data[f"quota-{count}-wanted"], data[f"quota-{count}-kind"] = "on", "used"
        return cls(data)

    def mapping(self, proposal: Proposal) -> Mapping:
        if not (self.quotas.is_valid() and self.details.is_valid()):
            raise Refusal("A field holds a character or a choice that cannot be used.")
        details = self.details.cleaned_data
        return Mapping.from_json(
            {
                "quotas": [row for form in self.quotas if (row := form.to_json())],
                "period": {"start": details["start"], "end": details["end"]},
                "overage": self.details.overage(proposal.draft.overage),
                "plan": details["plan"],
            }
        )


def _row(quota: QuotaFields, wanted: bool) -> dict[str, Any]:
    role = "remaining" if quota.remaining else "used"
    return {
        "wanted": wanted,
        "name": quota.name,
        "kind": f"{role} {quota.unit}" if quota.unit in ("minor", "micro") else role,
        "count": quota.used or quota.remaining,
        "limit": quota.limit,
    }
