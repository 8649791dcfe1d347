"""Bounds on the names that reports may bring, so that a faulty client cannot flood the sums."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from dashboard.calls import sql
from dashboard.calls.models import EVERYONE, Names
from dashboard.core.failures import REMEDIES

# For each account and month. The sums over all accounts keep twice as many.
LIMITS = {"code": 50, "application": 100, "key": 100}
OTHER = "(other)"
_DOCUMENTED = {*REMEDIES, "job_failed", "no_response", "connect_error"}
_DOCUMENTED |= {f"http_{status}" for status in range(400, 600)}

_LOAD = """
    SELECT account_id, month, known::text FROM calls_names
    JOIN unnest(%s::bigint[]) AS wanted (account_id) USING (account_id) WHERE month = ANY(%s)
"""


class Vocabulary:
    def __init__(self) -> None:
        self._known: dict[tuple[int, int, int], dict[str, list[str]]] = {}
        self._grown: set[tuple[int, int, int]] = set()

    def load(self, moments: Iterable[tuple[int, datetime]]) -> None:
        """Must precede `admit` for an account at a time."""
        wanted = {(account, time.year, time.month) for account, time in moments}
        wanted |= {(EVERYONE, year, month) for _, year, month in wanted}
        if not (wanted := wanted - self._known.keys()):
            return
        accounts = list({account for account, _, _ in wanted})
        months = list({datetime(year, month, 1, tzinfo=UTC) for _, year, month in wanted})
        self._known |= {scope: {} for scope in wanted}
        self._grown |= wanted
        for account, month, known in sql.run(_LOAD, accounts, months):
            if (scope := (account, month.year, month.month)) in wanted:
                self._known[scope] = json.loads(known)
                self._grown.remove(scope)

    def admit(self, account_id: int, time: datetime, kind: str, name: str) -> str:
        """The name itself, or OTHER once there are too many of its kind."""
        if not name or name == OTHER or (kind == "code" and name in _DOCUMENTED):
            return name
        scope = (account_id, time.year, time.month)
        known = self._known[scope].setdefault(kind, [])
        if name not in known:
            if len(known) >= LIMITS[kind] * (2 if account_id == EVERYONE else 1):
                return OTHER
            known.append(name)
            self._grown.add(scope)
        return name

    def save(self) -> None:
        rows = [
            {
                "account_id": account,
                "month": datetime(year, month, 1, tzinfo=UTC),
                "known": self._known[account, year, month],
            }
            for account, year, month in self._grown
        ]
        if rows:
            sql.upsert(Names, rows, known=sql.REPLACE)
