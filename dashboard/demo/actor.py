"""One account playing its part against the stand-in vendor, in the past and then live."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from random import Random

from django.conf import settings

from dashboard.core.periods import Period, month_of
from dashboard.demo import demand
from dashboard.demo.cast import Part
from dashboard.demo.demand import DAY, HOUR
from dashboard.demo.standin.ledger import QUOTAS
from dashboard.demo.standin.server import StandIn
from dashboard.demo.traffic import Traffic

# A batch's usage before and after needs readings close to it.
CLOSELY_FOR, CLOSE_STEP = timedelta(days=7), timedelta(minutes=5)
BATCH_HOUR = 2
# When no poll succeeded: how long ago, for how long, why, and for which team if not for all.
# With no cause, nothing was running.
OUTAGES = (
    (timedelta(hours=33), timedelta(hours=2), "quota_service_unavailable", None),
    (timedelta(days=12), timedelta(hours=9), "timeout", "Casework"),
    (timedelta(days=47), timedelta(hours=50), "", None),
)


class Actor:
    def __init__(self, part: Part, vendor: StandIn, now: datetime) -> None:
        self.part, self.now, self.random = part, now, Random(part.name)
        self.since = self._moment = month_of(now, -part.months_tracked).start
        self.customer = vendor.add(
            part.name,
            plan=part.plan,
            limits=dict(zip(QUOTAS, part.limits, strict=True)),
            overage=part.cap is not None,
            cap=part.cap,
            per_minute=part.per_minute,
            calls_kept=0,
            clock=lambda: self._moment,
        )
        self.traffic = Traffic(part, self.customer, self.random)
        self._owed = dict.fromkeys(QUOTAS, 0.0)
        self._reports_from = month_of(now, -1).start
        # Recent, and in this month.
        self._showcase = max(_on_the_hour(now) - HOUR, month_of(now).start)

    def play_past(self) -> Iterator[Period]:
        """Live through each step up to now, and yield it while the counters stand at its end."""
        steps = list(self._steps())
        plans = {quota: demand.plan(self.part, quota, steps, self.now) for quota in QUOTAS}
        for index, step in enumerate(steps):
            self._moment = step.start
            self._play(step, {quota: plans[quota][index] for quota in QUOTAS})
            yield step

    def go_live(self) -> None:
        self.customer.clock = lambda: datetime.now(UTC)
        if self.part.trouble:
            self.customer.fail(self.part.trouble[0], times=None)

    def play_live(self, step: Period) -> None:
        self._play(step, {each: demand.usual(self.part, each, step, self.now) for each in QUOTAS})

    def outage_at(self, moment: datetime) -> str | None:
        """Why no poll succeeded then, or None if they did."""
        ago = self.now - moment
        if self.part.trouble and ago < self.part.trouble[1]:
            return self.part.trouble[0]
        for start, length, cause, team in OUTAGES:
            if start - length < ago <= start and team in (None, self.part.team):
                return cause
        return None

    def _steps(self) -> Iterator[Period]:
        start, hourly_from = self.since, (self.now - settings.HISTORY_DAYS * DAY).date()
        while start < self.now:
            length = HOUR if start.date() >= hourly_from else DAY
            if self.part.nightly_batch and self.now - start < CLOSELY_FOR:
                length = CLOSE_STEP
            yield Period(start, min(start + length, self.now))
            start += length

    def _play(self, step: Period, wanted: Mapping[str, float]) -> None:
        reporting = bool(self.part.applications) and step.start >= self._reports_from
        outage = reporting and self.outage_at(step.start) == "quota_service_unavailable"
        for quota, amount in wanted.items():
            whole, self._owed[quota] = divmod(self._owed[quota] + amount, 1)
            units = int(whole)
            if reporting:
                reported = sum(self.random.random() > self.part.unreported for _ in range(units))
                self.traffic.work(quota, reported, step, outage=outage)
                units -= reported
            if units:
                self.customer.consume(quota, units)
        if self.part.nightly_batch:
            self._run_batches(step, reporting)
        if len(self.part.applications) > 1 and self._showcase in step:
            self.traffic.every_mishap(self._showcase)

    def _run_batches(self, step: Period, reporting: bool) -> None:
        night = _on_the_hour(step.start).replace(hour=BATCH_HOUR)
        if night in step and not reporting:
            for quota, units in self.traffic.batch_size().items():
                self.customer.consume(quota, units)
        elif night in step:
            self.traffic.batch(night, f"nightly-{night:%m%d}")
        elif self._showcase in step:
            self.traffic.batch(self._showcase, f"reindex-{night:%m%d}", duplicate=True)


def _on_the_hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)
