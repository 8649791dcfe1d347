"""Finding retries that the vendor's rules forbid.

A retry is the next call by the same application with the same correlation id and operation.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from dashboard.calls import sql
from dashboard.calls.events import CAP_REFUSED, QUOTA_REFUSED
from dashboard.calls.sums import Entry

FUTILE, HASTY = "futile", "hasty"
# After this long, someone may well have removed the cause.
TIME_TO_FIX = timedelta(hours=1)


class Attempt(NamedTuple):
    time: datetime
    key: str
    status: int
    code: str
    retry_after: float | None
    duration_ms: float | None


def _neighbour(of: str, side: str, order: str) -> str:
    return f"""
        SELECT * FROM calls_call WHERE correlation_id <> ''
            AND (correlation_id, account_id, application, operation)
                = ({of}.correlation_id, {of}.account_id, {of}.application, {of}.operation)
            AND (time, id) {side} ({of}.time, {of}.id)
        ORDER BY time {order}, id {order} LIMIT 1"""


# A late call also changes what the call after it follows.
_PAIRS = f"""
    WITH arrived AS (
        SELECT call.* FROM calls_call AS call, LATERAL (
            SELECT FROM calls_call WHERE code <> '' AND correlation_id <> ''
                AND correlation_id = call.correlation_id AND account_id = call.account_id LIMIT 1
        ) AS troubled
        WHERE call.id > %s AND call.correlation_id <> ''
    ), affected AS (
        SELECT * FROM arrived
        UNION SELECT next.* FROM arrived, LATERAL ({_neighbour("arrived", ">", "ASC")}) AS next
    )
    SELECT affected.id, affected.breach, affected.account_id, affected.application,
        affected.operation, {", ".join(f"affected.{name}" for name in Attempt._fields)},
        {", ".join(f"prior.{name}" for name in Attempt._fields)}
    FROM affected, LATERAL ({_neighbour("affected", "<", "DESC")}) AS prior
    WHERE prior.code <> '' OR affected.breach <> ''
"""
_MARK = """
    UPDATE calls_call SET breach = mark.breach, after_code = mark.after_code
    FROM json_to_recordset(%s) AS mark (id bigint, breach text, after_code text)
    WHERE calls_call.id = mark.id AND calls_call.id = ANY(%s)
"""


def mark(after_id: int) -> list[Entry]:
    """Judge the calls stored since `after_id`, and return the changes to the sums."""
    marks, entries = [], []
    for pk, was, account_id, application, operation, *both in sql.run(_PAIRS, after_id):
        retry, prior = Attempt(*both[:6]), Attempt(*both[6:])
        breach = judge(prior, retry)
        if breach or was:
            marks.append({"id": pk, "breach": breach, "after_code": prior.code if breach else ""})
        if breach != was:
            kind = (application, retry.key, operation, retry.code, retry.status)
            futile, hasty = ((breach == each) - (was == each) for each in (FUTILE, HASTY))
            entries.append(Entry(account_id, retry.time, *kind, futile=futile, hasty=hasty))
    if marks:
        sql.run(_MARK, sql.as_json(marks), [each["id"] for each in marks])
    return entries


def judge(prior: Attempt, retry: Attempt) -> str:
    gap = retry.time - prior.time
    # Times in whole seconds are too coarse to show that two calls overlapped.
    precise = prior.time.microsecond or retry.time.microsecond
    if not prior.code or gap < timedelta(
        milliseconds=prior.duration_ms or 0, seconds=-(not precise)
    ):
        return ""
    if _is_final(prior):
        soon = gap < TIME_TO_FIX or retry.code == prior.code
        return FUTILE if soon and not _has_changed(prior, retry) else ""
    return HASTY if gap.total_seconds() < (prior.retry_after or 0) else ""


def _is_final(attempt: Attempt) -> bool:
    return attempt.status in (401, 403, 404, 422) or attempt.code in (QUOTA_REFUSED, CAP_REFUSED)


def _has_changed(prior: Attempt, retry: Attempt) -> bool:
    """What was asked is not reported, but a request that was wrong and now works is another."""
    if prior.status in (404, 422):
        return 200 <= retry.status < 300
    if prior.status in (401, 403):
        return retry.key != prior.key
    return retry.time.month != prior.time.month
