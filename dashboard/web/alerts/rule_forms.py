"""Choosing whose rules to see, and editing one rule for them."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.http import urlencode

from accounts.models import Account
from dashboard.alerts.models import Rule
from dashboard.core.refusal import Refusal
from dashboard.core.rules import DEFAULTS, SPECS, Kind, Policy, check_values
from dashboard.web.alerts.fields import AccountField, team_choices

ABOUT = {
    Kind.QUOTA_LEVEL: "A quota's use reaches one of these levels.",
    Kind.CAP_LEVEL: "Overage spend reaches one of these shares of the cap.",
    Kind.OVERAGE_BEGAN: "The first money of the month is spent on overage.",
    Kind.FORECAST: "A quota or the cap is likely to run out before the reset.",
    Kind.SURGE: "Use runs far above the account's usual rhythm.",
    Kind.STALE: "No reading for this long, and for three polling intervals.",
    Kind.UNREADABLE: "The vendor answers, but the mapping cannot read it.",
    Kind.KEY_REJECTED: "The vendor refuses a key.",
    Kind.ERROR_SHARE: "Many of the calls that applications report are failing.",
    Kind.CALL_REFUSED: "An application is refused for its key, a quota or the cap.",
    Kind.KEY_EXPIRING: "A key nears its expiry date.",
    Kind.KEY_OVERDUE: "A key has not been rotated for this long.",
    Kind.KEY_LIMIT: "An account has as many keys as its plan allows.",
    Kind.CHANNEL_BROKEN: "A channel cannot be reached. The other channels are told.",
}


@dataclass(frozen=True, slots=True)
class Scope:
    """One account, one team, or with neither, everyone."""

    team: str = ""
    account: Account | None = None

    def __str__(self) -> str:
        return str(self.account or (f"team {self.team}" if self.team else "all accounts"))

    @property
    def query(self) -> str:
        if self.account:
            return urlencode({"account": self.account.name})
        return urlencode({"team": self.team}) if self.team else ""

    def inherited(self) -> Policy:
        """What would apply here with no settings of its own."""
        rulebook = Rule.objects.exclude(team=self.team, account=self.account).rulebook()
        if self.account:
            return rulebook.policy(self.account.pk, self.account.team)
        return rulebook.policy(0, self.team)

    def forms(self, data: QueryDict | None = None) -> list["RuleForm"]:
        inherited = self.inherited()
        rules = Rule.objects.filter(team=self.team, account=self.account)
        own = {rule.kind: rule for rule in rules}
        kinds = [kind for kind in SPECS if kind is not Kind.CHANNEL_BROKEN or not self.query]
        return [RuleForm(data, self, kind, inherited.get(kind), own.get(kind)) for kind in kinds]


class ScopeForm(forms.Form):
    team = forms.ChoiceField(choices=team_choices, required=False)
    account = AccountField()

    def scope(self) -> Scope:
        account = self.cleaned_data["account"]
        return Scope(account=account) if account else Scope(self.cleaned_data["team"])


class RuleForm(forms.Form):
    # Hidden initials, so that saving one rule does not undo another person's change to the next.
    enabled = forms.BooleanField(required=False, show_hidden_initial=True)
    numbers = forms.CharField(required=False, max_length=100, show_hidden_initial=True)

    def __init__(
        self,
        data: QueryDict | None,
        scope: Scope,
        kind: Kind,
        inherited: tuple[Decimal, ...] | None,
        rule: Rule | None,
    ) -> None:
        self.scope, self.kind, self.inherited, self.rule = scope, kind, inherited, rule
        self.spec, self.about = SPECS[kind], ABOUT.get(kind, "")
        numbers = (rule and rule.values) or inherited or DEFAULTS[kind]
        initial = {
            "enabled": rule.enabled if rule else inherited is not None,
            "numbers": ", ".join(f"{number.normalize():f}" for number in numbers),
        }
        super().__init__(data, prefix=kind, initial=initial)
        self.fields["numbers"].widget.attrs.update({"aria-label": self.spec.label, "size": 12})

    def clean_numbers(self) -> list[Decimal]:
        words = self.cleaned_data["numbers"].translate(str.maketrans(",;%", "   ")).split()
        try:
            numbers = [round(Decimal(word), 4).normalize() for word in words]
            check_values(self.kind, numbers)
        except InvalidOperation:
            raise forms.ValidationError("Give numbers, with commas between them.") from None
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        # This also catches a decimal comma: 99,5 would be the levels 99 and 5.
        if self.spec.levels and numbers != sorted(set(numbers)):
            raise forms.ValidationError("Give levels in rising order, with a point for decimals.")
        return numbers

    def save(self) -> None:
        """A setting that only repeats the inherited one is dropped, so it follows later changes."""
        enabled, numbers = self.cleaned_data["enabled"], self.cleaned_data["numbers"]
        key: dict[str, Any] = {"team": self.scope.team, "account": self.scope.account}
        if (tuple(numbers) if enabled else None) == self.inherited:
            Rule.objects.filter(kind=self.kind, **key).delete()
        else:
            Rule.objects.update_or_create(
                {"enabled": enabled, "values": numbers}, kind=self.kind, **key
            )
