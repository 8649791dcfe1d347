"""Where each figure lies in a provider's usage body, as JMESPath expressions."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from dashboard.core.mapping.expressions import compiled
from dashboard.core.readings import OVERAGE
from dashboard.core.refusal import Refusal

MAX_QUOTAS = 50
MAX_NAME_LENGTH = 64
UNITS = ("major", "minor", "micro")


@dataclass(frozen=True, slots=True)
class QuotaFields:
    """`unit` is only for a quota that counts money in a fraction of its currency."""

    name: str = ""
    used: str | None = None
    remaining: str | None = None
    limit: str | None = None
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class PeriodFields:
    start: str | None = None
    end: str | None = None


@dataclass(frozen=True, slots=True)
class OverageFields:
    """`unit` serves the cap too, unless it has a `cap_unit`."""

    enabled: str | None = None
    spend: str | None = None
    cap: str | None = None
    currency: str | None = None
    unit: str | None = None
    cap_unit: str | None = None


@dataclass(frozen=True, slots=True)
class Mapping:
    quotas: tuple[QuotaFields, ...]
    period: PeriodFields = PeriodFields()
    overage: OverageFields = OverageFields()
    plan: str | None = None

    @classmethod
    def from_json(cls, stored: object) -> Self:
        parts = _object(stored, cls, "The mapping")
        overage = OverageFields(**_texts(parts.get("overage", {}), OverageFields, "Overage"))
        if (overage.spend and not overage.unit) or (
            overage.cap and not (overage.cap_unit or overage.unit)
        ):
            raise Refusal("Overage needs a unit: major (euros), minor (cents) or micro.")
        return cls(
            quotas=_quotas(parts.get("quotas")),
            period=PeriodFields(**_texts(parts.get("period", {}), PeriodFields, "Period")),
            overage=overage,
            plan=_text("plan", parts["plan"], "The mapping") if "plan" in parts else None,
        )

    @property
    def expressions(self) -> list[str]:
        overage = self.overage
        texts = [text for q in self.quotas for text in (q.used, q.remaining, q.limit)]
        texts += [overage.enabled, overage.spend, overage.cap, overage.currency]
        return [text for text in (*texts, self.period.start, self.period.end, self.plan) if text]

    def to_json(self) -> dict[str, Any]:
        """Quotas are a list, since jsonb does not keep the order of an object's keys."""
        stored = asdict(self, dict_factory=lambda pairs: {k: v for k, v in pairs if v})
        return {**stored, "quotas": list(stored.get("quotas", ()))}


def name_fault(name: str) -> str | None:
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        return f"needs a name of 1 to {MAX_NAME_LENGTH} printable characters"
    if name.casefold() == OVERAGE:
        return f'cannot be called "{OVERAGE}", which is the name of the spend'
    return None


def _quotas(rows: object) -> tuple[QuotaFields, ...]:
    if not isinstance(rows, list) or not 0 < len(rows) <= MAX_QUOTAS:
        raise Refusal(f"The mapping needs a list of 1 to {MAX_QUOTAS} quotas.")
    quotas: dict[str, QuotaFields] = {}
    for number, row in enumerate(rows, 1):
        where = f"Quota {number}"
        quota = QuotaFields(**_texts(row, QuotaFields, where))
        if fault := name_fault(quota.name):
            raise Refusal(f"{where} {fault}.")
        if quota.name.casefold() in quotas:
            raise Refusal(f"Two quotas are called {quota.name}.")
        if bool(quota.used) == bool(quota.remaining):
            raise Refusal(f"{where} ({quota.name}) needs either used or remaining.")
        if not quota.limit:
            raise Refusal(f"{where} ({quota.name}) needs a limit. For none, write `null`.")
        quotas[quota.name.casefold()] = quota
    return tuple(quotas.values())


def _object(stored: object, shape: Any, where: str) -> dict[str, Any]:
    if not isinstance(stored, dict):
        raise Refusal(f"{where} must be a JSON object.")
    known = [field.name for field in fields(shape)]
    for key in stored:
        if key not in known:
            raise Refusal(f"{where} has no field {key!r:.60}. It takes {', '.join(known)}.")
    return {key: value for key, value in stored.items() if value not in (None, "")}


def _texts(stored: object, shape: Any, where: str) -> dict[str, str]:
    return {key: _text(key, value, where) for key, value in _object(stored, shape, where).items()}


def _text(key: str, value: object, where: str) -> str:
    if not isinstance(value, str):
        raise Refusal(f"{where}: {key} must be text.")
    value = value.strip()
    if key.endswith("unit"):
        if value not in UNITS:
            raise Refusal(f"{where}: {key} must be one of {', '.join(UNITS)}.")
    elif key != "name":
        try:
            compiled(value)
        except Refusal as fault:
            raise Refusal(f"{where}: {key} {value!r:.100} {fault}.") from None
    return value
