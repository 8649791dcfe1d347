"""The month that a page shows, from `?month=2027-01`, for partials/month_picker.html."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from django.http import Http404, HttpRequest

from dashboard.core.periods import Period, month_of

OFFERED = 13


@dataclass(frozen=True, slots=True)
class MonthPicker:
    period: Period
    is_current: bool
    choices: list[tuple[str, str]]

    @property
    def value(self) -> str:
        return _choice(self.period.start)[0]

    @property
    def label(self) -> str:
        return _choice(self.period.start)[1]


def pick_month(
    request: HttpRequest, now: datetime, *, default: int = 0, since: datetime | None = None
) -> MonthPicker:
    """`default` counts months from this one. The choices reach back to `since`, or a year."""
    asked = request.GET.get("month", "").strip()
    period = _parse(asked) if asked else month_of(now, default)
    count = OFFERED if since is None else (now.year - since.year) * 12 + now.month - since.month + 1
    starts = {month_of(now, -back).start for back in range(max(count, 1))} | {period.start}
    return MonthPicker(period, now in period, [_choice(s) for s in sorted(starts, reverse=True)])


def _parse(asked: str) -> Period:
    found = re.fullmatch(r"(2[0-9]{3})-(0?[1-9]|1[0-2])", asked)
    if not found:
        raise Http404("A month is written like 2027-01.")
    return month_of(datetime(int(found[1]), int(found[2]), 1, tzinfo=UTC))


def _choice(start: datetime) -> tuple[str, str]:
    return f"{start:%Y-%m}", f"{start:%B %Y}"
