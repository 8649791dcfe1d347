"""What each endpoint does once a call is admitted. Words in a request provoke its failures."""

import secrets
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from dashboard.demo.standin.customer import Customer, Job, Reply, error
from dashboard.demo.standin.layouts import LAYOUTS, prometheus

# The JSON body, with the path's and the query's parameters over it.
Fields = Mapping[str, Any]


def usage(customer: Customer, fields: Fields) -> Reply:
    if fields.get("format") == "prometheus":
        return Reply(200, prometheus(customer), {"Content-Type": "text/plain; version=0.0.4"})
    return Reply(200, LAYOUTS[customer.layout](customer))


def search(customer: Customer, fields: Fields) -> Reply:
    """The query "fail" fails and is refunded; "invalid" is refused."""
    if "query" not in fields:
        return missing("body", "query")
    if fields["query"] == "invalid":
        return error("invalid_request")
    if refusal := customer.charge("search"):
        return error(refusal)
    if fields["query"] == "fail":
        customer.refund("search")
        return error("search_failed")
    return Reply(200, {"results": [{"collection": "main", "id": "1"}]})


def document(customer: Customer, fields: Fields) -> Reply:
    """Every document exists but the one called "missing"."""
    if refusal := customer.charge("documents"):
        return error(refusal)
    if fields["id"] == "missing":
        customer.refund("documents")
        return error("document_not_found")
    return Reply(200, {"id": fields["id"], "text": "The text of the document."})


def answer(customer: Customer, fields: Fields) -> Reply:
    """The question "fail" makes a job that fails; "stall", one that never finishes."""
    if "question" not in fields:
        return missing("body", "question")
    if refusal := customer.charge("answers"):
        return error(refusal)
    job_id = f"job_{secrets.token_hex(6)}"
    outcome = {"fail": "failed", "stall": "pending"}.get(str(fields["question"]), "succeeded")
    customer.jobs[job_id] = Job(datetime.now(UTC), outcome)
    return Reply(202, {"job_id": job_id, "status": "pending"})


def job(customer: Customer, fields: Fields) -> Reply:
    """A job reaches its outcome when it is first checked."""
    found = customer.jobs.get(fields["id"])
    if not found:
        return Reply(404, {"detail": "Not Found"})
    if found.state == "pending":
        customer.settle(found, found.outcome)
    if found.state == "failed" and not found.failure_told:
        found.failure_told = True
        customer.tally[200, "job_failed"] += 1
    return Reply(200, {"job_id": fields["id"], "status": found.state})


def missing(*place: str) -> Reply:
    """FastAPI's own validation failure, which has no code."""
    problem = {"type": "missing", "loc": place, "msg": "Field required", "input": None}
    return Reply(422, {"detail": [problem]})


Endpoint = Callable[[Customer, Fields], Reply]
ROUTES: list[tuple[str, str, Endpoint]] = [
    ("GET", "/v1/usage", usage),
    ("POST", "/v1/search", search),
    ("GET", "/v1/documents/{collection}/{id}", document),
    ("POST", "/v1/answers", answer),
    ("GET", "/v1/answers/{id}", job),
]
