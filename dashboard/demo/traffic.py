"""The calls that an account's applications report, mishaps included."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random

from dashboard.core.periods import Period
from dashboard.demo.cast import Part
from dashboard.demo.standin.customer import ERRORS, Customer

OPERATIONS = {"search": "search", "documents": "document", "answers": "answer"}


@dataclass(frozen=True, slots=True)
class Task:
    """One piece of an application's work, which may take several calls."""

    at: datetime
    application: str
    correlation_id: str
    batch: str | None = None

    def after(self, seconds: float) -> "Task":
        return replace(self, at=self.at + timedelta(seconds=seconds))


class Traffic:
    """Charges the customer for each call that it makes up, and collects the calls as events."""

    def __init__(self, part: Part, customer: Customer, random: Random) -> None:
        self.part, self.customer, self.random = part, customer, random
        self.events: list[dict[str, object]] = []
        # For each quota, what may go wrong beside a unit of work, and how often.
        self._mishaps: dict[str, list[tuple[float, Callable[[Task], object]]]] = {
            "search": [
                (0.009, lambda task: self._fail(task, "search", "search_failed")),
                (0.005, lambda task: self._fail(task, "search", "invalid_request")),
                (0.002, lambda task: self._report(task, "search", None, duration_ms=30_000)),
                (0.003, self._retry_too_soon),
            ],
            "documents": [
                (0.016, lambda task: self._fail(task, "documents", "document_not_found")),
                (0.002, self._retry_in_vain),
            ],
            "answers": [
                (0.04, lambda task: self._answer(task, "failed")),
                (0.008, lambda task: self._answer(task, "pending")),
                (0.008, self._answer_twice),
            ],
        }

    def work(self, quota: str, units: int, step: Period, *, outage: bool = False) -> None:
        for _ in range(units):
            task = self._task(step.start + (step.end - step.start) * self.random.random())
            if outage and self.random.random() < 0.35:
                self._fail(task.after(-40), quota, "quota_service_unavailable", retry_after=30)
            self._do(task, quota)
            for chance, mishap in self._mishaps[quota]:
                if self.random.random() < chance:
                    mishap(self._task(task.at))

    def every_mishap(self, at: datetime) -> None:
        """So that there is one of each to show, however young the month."""
        for mishaps in self._mishaps.values():
            for _, mishap in mishaps:
                mishap(self._task(at + timedelta(seconds=self.random.uniform(0, 20))))

    def batch_size(self) -> Counter[str]:
        return Counter(documents=self.random.randint(90, 150), answers=4)

    def batch(self, start: datetime, label: str, *, duplicate: bool = False) -> None:
        """A run that goes as fast as it can, and so meets the per-minute limit."""
        at, this_minute = start, 0
        for quota in self.batch_size().elements():
            before, at = at, at + timedelta(seconds=self.random.uniform(0.3, 1.1))
            this_minute = this_minute + 1 if at.minute == before.minute else 1
            task = replace(self._task(at), batch=label)
            if this_minute > self.customer.per_minute:
                wait = 60 - at.second
                self._fail(task, quota, "rate_limit_exceeded", retry_after=wait)
                task = task.after(wait + 1)
                at, this_minute = task.at, 1
            if self.random.random() < 0.02:
                self._fail(task, "documents", "document_not_found")
            elif quota == "answers" and (duplicate or self.random.random() < 0.1):
                self._answer_twice(task)
                duplicate = False
            else:
                self._do(task, quota)

    def _task(self, at: datetime) -> Task:
        first, *others = self.part.applications
        application = self.random.choice(others) if others and self.random.random() < 0.3 else first
        return Task(at, application, f"req-{self.random.getrandbits(40):010x}")

    def _do(self, task: Task, quota: str) -> None:
        if quota == "answers":
            self._answer(task, "succeeded")
        elif self._charge(task, quota):
            self._report(task, OPERATIONS[quota], 200)

    def _charge(self, task: Task, quota: str) -> bool:
        if refusal := self.customer.charge(quota):
            self._fail(task, quota, refusal)
            if self.random.random() < 0.2:
                self._fail(task.after(2), quota, refusal)
        return not refusal

    def _answer(self, task: Task, outcome: str) -> None:
        if self._charge(task, "answers"):
            job_id = f"job_{self.random.getrandbits(48):012x}"
            self._report(task, "answer", 202, job_id=job_id, job_state="pending")
            check = task.after(self.random.uniform(8, 30))
            self._report(check, "job", 200, job_id=job_id, job_state=outcome)
            if outcome != "succeeded":
                self.customer.refund("answers")

    def _answer_twice(self, task: Task) -> None:
        self._answer(task, "succeeded")
        self._answer(task.after(5), "succeeded")

    def _retry_too_soon(self, task: Task) -> None:
        for waited in (0, 1, 3):
            self._fail(task.after(waited), "search", "rate_limit_exceeded", retry_after=12 - waited)

    def _retry_in_vain(self, task: Task) -> None:
        for waited in (0, 2, 6):
            self._fail(task.after(waited), "documents", "document_not_found")

    def _fail(self, task: Task, quota: str, code: str, **fields: object) -> None:
        self._report(task, OPERATIONS[quota], ERRORS[code][0], code=code, **fields)

    def _report(self, task: Task, operation: str, status: int | None, **fields: object) -> None:
        slow = operation == "search" and status in (200, 500)
        self.events.append(
            {
                "id": f"{self.random.getrandbits(96):024x}",
                "time": task.at,
                "account": self.part.name,
                "application": task.application,
                "key": task.application,
                "operation": operation,
                "status": status,
                "duration_ms": round((900 if slow else 90) * self.random.lognormvariate(0, 0.4)),
                "rate_limit": self.customer.per_minute if status in (200, 202) else None,
                "correlation_id": task.correlation_id,
                "batch": task.batch,
                **fields,
            }
        )
