"""Following answer jobs through their submissions and checks, in any order of arrival."""

from dataclasses import dataclass, fields
from datetime import datetime

from dashboard.calls import sql
from dashboard.calls.events import Report
from dashboard.calls.models import Job
from dashboard.calls.sums import Entry


@dataclass(slots=True)
class _Job:
    account_id: int
    job_id: str
    arrived_at: datetime
    started_at: datetime
    application: str
    key: str
    submit_status: int | None = None
    correlation_id: str = ""
    batch: str = ""
    state: str = Job.PENDING
    ended_at: datetime | None = None
    duplicate: bool = False

    @property
    def refunded(self) -> bool:
        return self.submit_status is not None and self.state == Job.FAILED


_COLUMNS = [field.name for field in fields(_Job)]
_LOAD = f"""
    SELECT job.* FROM json_to_recordset(%s) AS wanted (account_id bigint, job_id text), LATERAL (
        SELECT {", ".join(_COLUMNS)} FROM calls_job
        WHERE job_id = wanted.job_id AND account_id = wanted.account_id LIMIT 1) AS job
"""
# A failed job is refunded, so running it again charges nothing twice.
_MARK_DUPLICATES = """
    UPDATE calls_job SET duplicate = judged.duplicate
    FROM json_to_recordset(%s) AS touched (account_id bigint, correlation_id text), LATERAL (
        SELECT ctid AS place, duplicate AS was, state <> 'failed'
            AND row_number() OVER (ORDER BY state = 'failed', started_at, job_id) > 1 AS duplicate
        FROM calls_job WHERE correlation_id <> ''
            AND correlation_id = touched.correlation_id AND account_id = touched.account_id
    ) AS judged
    WHERE calls_job.ctid = judged.place AND judged.was <> judged.duplicate
"""


def follow(reports: list[Report], now: datetime) -> list[Entry]:
    """Store the jobs and return their refunds. Only one check of a failed job keeps its code."""
    about = sorted(filter(_is_about_a_job, reports), key=lambda report: report.time)
    if not about:
        return []
    wanted = {(report.account_id, report.event.job_id) for report in about}
    rows = sql.run(_LOAD, sql.as_json({"account_id": a, "job_id": job} for a, job in wanted))
    jobs = {(row[0], row[1]): _Job(*row) for row in rows}
    refunded = {name for name, job in jobs.items() if job.refunded}
    for report in about:
        event = report.event
        name = (report.account_id, event.job_id)
        if name not in jobs:
            jobs[name] = _Job(*name, now, report.time, event.application, event.key)
        _learn(jobs[name], report)
    sql.upsert(Job, jobs.values(), **dict.fromkeys(_COLUMNS[3:], sql.REPLACE))
    touched = {(job.account_id, job.correlation_id) for job in jobs.values() if job.correlation_id}
    sql.run(
        _MARK_DUPLICATES, sql.as_json({"account_id": a, "correlation_id": c} for a, c in touched)
    )
    return [_refund(job) for name, job in jobs.items() if job.refunded and name not in refunded]


def _is_about_a_job(report: Report) -> bool:
    """A refused call shows nothing: the job that it names may not even exist."""
    return bool(report.event.job_id) and 0 < report.status < 400


def _learn(job: _Job, report: Report) -> None:
    event = report.event
    if event.operation == "answer" and report.served and job.submit_status is None:
        job.submit_status, job.started_at = report.status, report.time
        job.application, job.key, job.batch = event.application, event.key, event.batch
        job.correlation_id = event.correlation_id or job.correlation_id
    elif job.submit_status is None:
        job.started_at = min(job.started_at, report.time)
        job.batch = job.batch or event.batch
    job.correlation_id = job.correlation_id or event.correlation_id
    if event.job_state in (Job.SUCCEEDED, Job.FAILED):
        if job.state == Job.FAILED:
            report.code = ""
        else:
            job.state = event.job_state
        job.ended_at = min(job.ended_at or report.time, report.time)


def _refund(job: _Job) -> Entry:
    """Entered against the submission, which is where the unit was charged."""
    kind = (job.application, job.key, "answer", "", job.submit_status or 0)
    return Entry(job.account_id, job.started_at, *kind, job.batch, units=-1)
