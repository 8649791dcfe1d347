"""Cumulative readings, as the vendor gave them: time, account, quota, used, limit."""

import unicodedata
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from dashboard.core.mapping.vocabulary import singular
from dashboard.core.refusal import Refusal
from dashboard.core.tables import AMOUNT, LIMIT, NAME, TIME, Column, Progress, read_table
from dashboard.core.tables.cells import fold, name_identity

COLUMNS = (
    Column("time", TIME, ("timestamp", "datetime", "observed_at", "date")),
    Column("account", NAME, ("account_name",)),
    Column("quota", NAME, ("quota_name", "meter")),
    Column("used", AMOUNT, ("usage",)),
    Column("limit", LIMIT, blank=True),
)


class HistoryRow(NamedTuple):
    """`at` is in UTC. A limit of None is unlimited."""

    line: int
    at: datetime
    account: str
    quota: str
    used: Decimal
    limit: Decimal | None


def quota_identity(name: str) -> str:
    """The same for "document_retrievals" and "Document retrieval"."""
    return singular(fold(name)) or name


def disagreement(line: int, other: int) -> Refusal:
    return Refusal(
        f"Lines {line} and {other} give different values for the same account, quota and time. "
        "Remove one, or write the times with their seconds."
    )


def read_history(path: Path | str, progress: Progress | None = None) -> Iterator[HistoryRow]:
    """In the file's order. A name that is spelled in several ways keeps its first spelling."""
    accounts: dict[str, str] = {}
    quotas: dict[tuple[str, str], str] = {}
    for line, (at, account, quota, used, limit) in read_table(Path(path), COLUMNS, progress):
        account = accounts.setdefault(name_identity(account), account)
        if (meter := (account, quota_identity(quota))) not in quotas:
            quotas[meter] = unicodedata.normalize("NFKC", quota).rstrip(".") or quota
        yield HistoryRow(line, at, account, quotas[meter], used, limit)
