"""What the read routes share: parameters, and a quick way out."""

from typing import Annotated, Any

import orjson
from django.http import HttpResponse
from ninja import Field, Schema
from ninja.errors import HttpError

from accounts.lookup import account_named
from accounts.models import Account
from dashboard.core.refusal import Refusal

Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class Problem(Schema):
    detail: str | list[dict[str, Any]]


PROBLEMS = {frozenset({401, 404, 422}): Problem}


class Paging(Schema):
    limit: int = Field(100, ge=1, le=10_000)
    offset: int = Field(0, ge=0, le=10**9)

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


def reply(document: object) -> HttpResponse:
    """Checking each field against the schema would take longer than the query. Tests do that."""
    return HttpResponse(orjson.dumps(document), content_type="application/json")


def find_account(name: str) -> Account:
    try:
        return account_named(name)
    except Refusal as refusal:
        raise HttpError(404, str(refusal)) from None
