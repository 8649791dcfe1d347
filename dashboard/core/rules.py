"""The kinds of alert, their default settings, and which setting applies to an account."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from dashboard.core.forecast import SURGE_FACTOR
from dashboard.core.refusal import Refusal
from dashboard.core.states import State

MAX_LEVELS = 10
MAX_LEVEL = 1000
MAX_VALUE = 100_000
MIN_SURGE = 2


class Kind(StrEnum):
    QUOTA_LEVEL = "quota_level"
    CAP_LEVEL = "cap_level"
    OVERAGE_BEGAN = "overage_began"
    FORECAST = "forecast"
    SURGE = "surge"
    STALE = "stale"
    UNREADABLE = "unreadable"
    KEY_REJECTED = "key_rejected"
    ERROR_SHARE = "error_share"
    CALL_REFUSED = "call_refused"
    KEY_EXPIRING = "key_expiring"
    KEY_OVERDUE = "key_overdue"
    KEY_LIMIT = "key_limit"
    CHANNEL_BROKEN = "channel_broken"


@dataclass(frozen=True, slots=True)
class Spec:
    label: str
    defaults: tuple[float, ...] = ()
    # What each number means. A level rule takes any number of percentages instead.
    parameters: tuple[str, ...] = ()
    levels: bool = False


SPECS = {
    Kind.QUOTA_LEVEL: Spec("Quota level", (80, 95, 100), levels=True),
    Kind.CAP_LEVEL: Spec("Cap level", (80, 95, 100), levels=True),
    Kind.OVERAGE_BEGAN: Spec("Overage has begun"),
    Kind.FORECAST: Spec("Forecast to run out"),
    Kind.SURGE: Spec("Surge", (float(SURGE_FACTOR),), ("times the usual rate",)),
    Kind.STALE: Spec("Data stale", (5,), ("minutes without a reading",)),
    Kind.UNREADABLE: Spec("Body unreadable"),
    Kind.KEY_REJECTED: Spec("Key rejected"),
    Kind.ERROR_SHARE: Spec("High error share", (10, 50), ("percent failing", "the fewest calls")),
    Kind.CALL_REFUSED: Spec("Application refused"),
    Kind.KEY_EXPIRING: Spec("Key expires soon", (14,), ("days ahead",)),
    Kind.KEY_OVERDUE: Spec("Key overdue for rotation", (180,), ("days old",)),
    Kind.KEY_LIMIT: Spec("Key limit reached"),
    Kind.CHANNEL_BROKEN: Spec("Channel broken"),
}
# An outage trips these account by account, so their news waits for the whole round.
GATHERING = frozenset({Kind.STALE, Kind.UNREADABLE})

# The numbers of each rule that is on. A rule that is off is absent.
Policy = dict[Kind, tuple[Decimal, ...]]
DEFAULTS: Policy = {
    kind: tuple(Decimal(str(value)) for value in spec.defaults) for kind, spec in SPECS.items()
}


@dataclass(frozen=True, slots=True)
class Override:
    """A rule's setting for one account, one team, or everyone. No values turns the rule off."""

    kind: Kind
    values: tuple[Decimal, ...] | None
    team: str = ""
    account_id: int | None = None


class Rulebook:
    """An account's own setting beats its team's, which beats everyone's."""

    def __init__(self, overrides: Iterable[Override] = ()) -> None:
        self._scopes: dict[int | str, list[Override]] = {}
        for override in overrides:
            self._scopes.setdefault(override.account_id or override.team, []).append(override)
        self.general = self._overlay(DEFAULTS, "")

    def policy(self, account_id: int, team: str) -> Policy:
        return self._overlay(self._overlay(self.general, team), account_id)

    def _overlay(self, policy: Policy, scope: int | str) -> Policy:
        if scope not in self._scopes:
            return policy
        merged = {**policy, **{each.kind: each.values for each in self._scopes[scope]}}
        return {kind: values for kind, values in merged.items() if values is not None}


def check_values(kind: Kind, values: Sequence[Decimal]) -> None:
    spec = SPECS[kind]
    if spec.levels and not 1 <= len(values) <= MAX_LEVELS:
        raise Refusal(f"Give from 1 to {MAX_LEVELS} levels, in percent.")
    if not spec.levels and len(values) != len(spec.parameters):
        raise Refusal(f"This rule takes: {', then '.join(spec.parameters) or 'no numbers'}.")
    highest = MAX_LEVEL if spec.levels else MAX_VALUE
    if not all(value.is_finite() and 0 < value <= highest for value in values):
        raise Refusal(f"Each number must be above 0 and at most {highest:,}.")
    if kind is Kind.SURGE and values[0] < MIN_SURGE:
        raise Refusal(f"Give {MIN_SURGE} or more: ordinary use would trip a lower setting.")
    if kind is Kind.ERROR_SHARE and values[0] > 100:
        raise Refusal("The first number is a percentage, so at most 100.")
    if kind in (Kind.KEY_EXPIRING, Kind.KEY_OVERDUE) and values[0] % 1:
        raise Refusal("Give a whole number of days.")


@dataclass(frozen=True, slots=True)
class Firing:
    """A rule's verdict that something is wrong with `subject`: a meter, a key, a code."""

    kind: Kind
    subject: str
    severity: State
    title: str
    body: str
    level: Decimal = Decimal(0)
    # The vendor left out what would tell if it is worse, so it is no sign of easing.
    may_be_worse: bool = False


@dataclass(frozen=True, slots=True)
class Clear:
    """A rule's verdict that its alert is over. A rule that cannot tell gives no verdict at all."""

    kind: Kind
    subject: str
    reason: str
    # Nothing recovered: the alert merely stopped applying.
    quiet: bool = False


Verdict = Firing | Clear
