"""Who used each quota, and how much of the vendor's count no report explains."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import Max, Min, Q, Sum

from dashboard.calls import counters, keys, sql
from dashboard.calls.events import METERED, NO_RESPONSE
from dashboard.calls.models import MonthTally
from dashboard.calls.outcomes import JOB_DEADLINE
from dashboard.calls.quotas import quotas_by_operation
from dashboard.calls.retention import detail_since
from dashboard.core.periods import Period
from dashboard.usage.models import Month

NOTABLE_PERCENT = 2
# Fewer may be calls under way at the reading: charged already, and not yet reported.
NOTABLE_UNITS = 5

# Whole minutes from the sums, and the rest of the reading's own minute call by call.
_UNITS_SINCE = """
    SELECT wanted.id, wanted.operation, coalesce((
        SELECT sum(units) FROM calls_minute WHERE account_id = wanted.id
            AND operation = wanted.operation AND start > wanted.at AND start < %s), 0) + (
        SELECT count(*) FROM calls_call AS call WHERE account_id = wanted.id
            AND operation = wanted.operation AND status BETWEEN 200 AND 299
            AND time > wanted.at AND time < date_trunc('minute', wanted.at) + interval '1 minute'
            AND job_state <> 'failed' AND NOT EXISTS (SELECT FROM calls_job
                WHERE job_id = call.job_id AND account_id = wanted.id AND state = 'failed'))
    FROM json_to_recordset(%s) AS wanted (id bigint, operation text, at timestamptz)"""
_UNITS_IN_HOUR = """
    SELECT id, operation, units FROM json_to_recordset(%s) AS wanted (id bigint, at timestamptz),
        LATERAL (SELECT operation, sum(units) AS units FROM calls_hourtally
            WHERE account_id = id AND start = date_trunc('hour', at) GROUP BY 1) AS sums"""
# A job that timed out unseen was refunded; one that failed after the reading, not yet.
_DOUBTFUL_JOBS = """
    SELECT id, (
        SELECT count(*) FROM calls_job
        WHERE account_id = id AND state IN ('pending', 'failed')
            AND started_at >= %s AND started_at < %s
            AND CASE WHEN state = 'pending' THEN started_at < %s
                ELSE started_at <= at AND ended_at > at END)
    FROM json_to_recordset(%s) AS wanted (id bigint, at timestamptz)"""


@dataclass(slots=True)
class QuotaUse:
    """One operation's units in one month. `unknown` says why there is no remainder."""

    account_id: int
    operation: str
    # Units by application and key.
    users: Counter[tuple[str, str]] = field(default_factory=Counter)
    last_call_at: datetime | None = None
    reading: Month | None = None
    unknown: str = ""
    # Reported, but made after the reading.
    since_reading: int = 0
    # Set if reporting began within the month; then, if it is known, what was used before.
    began_at: datetime | None = None
    before_reports: Decimal | None = None
    # Calls and jobs that may or may not have been charged.
    doubtful: int = 0

    @property
    def reported(self) -> int:
        return self.users.total()

    @property
    def remainder(self) -> Decimal | None:
        if self.unknown or not self.reading:
            return None
        return self.reading.used - (self.before_reports or 0) - self.reported + self.since_reading

    @property
    def excess(self) -> Decimal:
        return -(self.remainder or Decimal(0))

    @property
    def percent(self) -> Decimal:
        """The remainder's share of the vendor's count."""
        used = self.reading.used if self.reading else 0
        return 100 * (self.remainder or Decimal(0)) / (used or 1)

    @property
    def may_predate_reports(self) -> bool:
        return self.began_at is not None and self.before_reports is None

    @property
    def is_within_doubt(self) -> bool:
        return abs(self.excess) <= self.doubtful

    @property
    def is_notable(self) -> bool:
        has_excuse = self.is_within_doubt or self.may_predate_reports
        is_large = self.percent >= NOTABLE_PERCENT and -self.excess >= NOTABLE_UNITS
        return is_large and not has_excuse


def quota_uses(account_ids: list[int], month: Period, now: datetime) -> list[QuotaUse]:
    """For accounts that have reports in this month or an earlier one."""
    uses = {(pk, each): QuotaUse(pk, each) for pk in account_ids for each in METERED}
    _add_reports(uses, account_ids, month)
    _add_readings(uses, account_ids, month)
    _match_ends([use for use in uses.values() if not use.unknown], month, now)
    _match_starts(uses, account_ids, month)
    _add_doubtful_jobs(uses, month, now)
    return [use for use in uses.values() if use.reading or use.users]


Uses = dict[tuple[int, str], QuotaUse]


def _add_reports(uses: Uses, account_ids: list[int], month: Period) -> None:
    labels = keys.labels(account_ids)
    rows = MonthTally.objects.filter(
        account__in=account_ids, start=month.start, operation__in=METERED
    ).values_list("account", "operation", "application", "key")
    lost = Sum("calls", filter=Q(status=NO_RESPONSE) & ~Q(code="connect_error"), default=0)
    sums = rows.annotate(Sum("units"), Max("last_at"), lost=lost)
    for pk, operation, application, key, units, last_at, unanswered in sums:
        use = uses[pk, operation]
        if units:
            use.users[application, labels.get((pk, key), key)] += units
        use.doubtful += unanswered
        use.last_call_at = max(use.last_call_at or last_at, last_at)


def _add_readings(uses: Uses, account_ids: list[int], month: Period) -> None:
    meters: dict[int, dict[str, Month]] = defaultdict(dict)
    for row in Month.objects.filter(
        account__in=account_ids, period_start__gte=month.start, period_start__lt=month.end
    ):
        meters[row.account_id][row.meter] = row
    named = {pk: quotas_by_operation(meters[pk]) for pk in account_ids}
    for (pk, operation), use in uses.items():
        if not meters[pk]:
            use.unknown = "The vendor's count for this month was never read."
        elif (name := named[pk].get(operation)) is None:
            use.unknown = f"No single quota has “{operation}” in its name."
        else:
            use.reading = meters[pk][name]
            if Period(use.reading.period_start, use.reading.period_end) != month:
                use.unknown = "This quota does not count by the calendar month."


def _match_ends(uses: list[QuotaUse], month: Period, now: datetime) -> None:
    """Leave out the calls that came after the reading."""
    wanted = {}
    for use in uses:
        if use.reading and use.last_call_at and use.last_call_at > (at := use.reading.last_at):
            if at >= detail_since(now):
                wanted[use.account_id, use.operation] = use, at
            elif use.last_call_at - at > timedelta(minutes=5):
                use.unknown = "Calls went on after the month's last reading."
    rows = ({"id": pk, "operation": name, "at": at} for (pk, name), (_, at) in wanted.items())
    for pk, operation, units in sql.run(_UNITS_SINCE, month.end, sql.as_json(rows)):
        wanted[pk, operation][0].since_reading = int(units)


def _match_starts(uses: Uses, account_ids: list[int], month: Period) -> None:
    """Leave out what was used before the account's first report."""
    firsts = MonthTally.objects.filter(account__in=account_ids).values_list("account")
    began = [(pk, at) for pk, at in firsts.annotate(Min("first_at")) if at > month.start]
    sums = sql.run(_UNITS_IN_HOUR, sql.as_json({"id": pk, "at": at} for pk, at in began))
    early = {(pk, operation): units for pk, operation, units in sums}
    for (pk, at), near in zip(began, counters.around(began), strict=True):
        hourly = near.after if near.before and near.before.hourly else None
        baseline = hourly or near.before
        for use in (uses[pk, operation] for operation in METERED):
            use.began_at = at
            if use.reading and use.reading.last_at <= at:
                use.unknown = "The vendor's count has not been read since reports began."
            elif use.reading and baseline and baseline.period_start == month.start:
                used = baseline.used.get(use.reading.meter)
                ours = early.get((pk, use.operation), 0) if hourly else 0
                use.before_reports = None if used is None else max(used - ours, Decimal(0))


def _add_doubtful_jobs(uses: Uses, month: Period, now: datetime) -> None:
    wanted = sql.as_json(
        {"id": pk, "at": use.reading and use.reading.last_at}
        for (pk, operation), use in uses.items()
        if operation == "answer"
    )
    for pk, count in sql.run(_DOUBTFUL_JOBS, month.start, month.end, now - JOB_DEADLINE, wanted):
        uses[pk, "answer"].doubtful += count
