"""Which accounts the overview lists, and in what order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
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
class Tally:
    """The matching accounts, whichever state is chosen, and the teams of all."""

    states: Counter[State]
    paused: int
    teams: list[str]


@dataclass(frozen=True)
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

    @property
    def is_narrowed(self) -> bool:
        return bool(self.search or self.team)

    def tally(self) -> Tally:
        groups = self._ranked.values_list("team", "rank", "paused")  # type: ignore[misc]
        counted = groups.annotate(count=Count("pk", filter=self._matching))
        teams, states, paused = set(), Counter[State](), 0
        for team, rank, is_paused, count in counted:
            teams.add(team)
            states[rank] += count
            paused += count * is_paused
        return Tally(states, paused, sorted(teams - {""}, key=str.casefold))

    def ids(self) -> QuerySet[Account, int]:
        """Ids alone, so that Postgres does not carry every reading through the sort."""
        accounts = self._ranked.filter(self._matching)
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
            accounts = self._ranked.filter(pk__in=chunk)
            found = {each.id: each for each in status.statuses(accounts, self.now)}
            yield from (found[pk] for pk in chunk if pk in found)

    @cached_property
    def _ranked(self) -> QuerySet[Account]:
        return status.ranked(self.now)

    @cached_property
    def _matching(self) -> Q:
        matching = Q(team=self.team) if self.team else Q()
        if self.search:
            matching &= Q(name__icontains=self.search) | Q(team__icontains=self.search)
        return matching

    def _current(self, column: str) -> Case:
        """Last month's figures must not order this month's list."""
        return Case(When(state__period_end__gt=self.now, then=F(f"state__{column}")))
