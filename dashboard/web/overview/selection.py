"""Which accounts the overview lists, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from django.db.models import Case, Count, F, Q, QuerySet, When
from django.http import HttpRequest

from accounts.models import Account
from dashboard.core.states import State
from dashboard.usage import status

STATES = {state.word: state for state in State}
SORTS = {"": "Worst first", "soonest": "Runs out first", "fullest": "Fullest first", "name": "Name"}
CHUNK = 1000


@dataclass(frozen=True, slots=True)
class Selection:
    now: datetime
    search: str
    team: str
    state: State | None
    sort: str

    @classmethod
    def of(cls, request: HttpRequest, now: datetime) -> Self:
        search, team, state, sort = (
            request.GET.get(name, "").replace("\0", "") for name in ("q", "team", "state", "sort")
        )
        return cls(now, search.strip(), team, STATES.get(state), sort)

    def counts(self) -> dict[State, int]:
        """How many accounts are in each state, whichever state is chosen."""
        rows = self._matching().values_list("rank").annotate(count=Count("*"))  # type: ignore[misc]
        return {State(rank): count for rank, count in rows}

    def ids(self) -> QuerySet[Account, int]:
        """Ids alone, so that Postgres does not carry every reading through the sort."""
        accounts = self._matching()
        if self.state is not None:
            accounts = accounts.filter(rank=self.state)  # type: ignore[misc]
        order = {
            "soonest": (self._current("runs_out_at").asc(nulls_last=True), *status.WORST_FIRST),
            "fullest": (self._current("fullest").desc(nulls_last=True), *status.BY_NAME),
            "name": status.BY_NAME,
        }.get(self.sort, status.WORST_FIRST)
        return accounts.order_by(*order).values_list("pk", flat=True)

    def statuses(self, ids: Sequence[int]) -> Iterator[status.Status]:
        for start in range(0, len(ids), CHUNK):
            chunk = ids[start : start + CHUNK]
            accounts = status.ranked(self.now).filter(pk__in=chunk)
            found = {each.id: each for each in status.statuses(accounts, self.now)}
            yield from (found[pk] for pk in chunk if pk in found)

    def _matching(self) -> QuerySet[Account]:
        accounts = status.ranked(self.now)
        if self.search:
            accounts = accounts.filter(
                Q(name__icontains=self.search) | Q(team__icontains=self.search)
            )
        return accounts.filter(team=self.team) if self.team else accounts

    def _current(self, column: str) -> Case:
        """Last month's figures must not order this month's list."""
        return Case(When(state__period_end__gt=self.now, then=F(f"state__{column}")))


def teams() -> list[str]:
    named = Account.objects.exclude(team="").order_by("team")
    return list(named.values_list("team", flat=True).distinct())
