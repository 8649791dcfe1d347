"""Seeing a response before the application's own hooks do, since one of them may raise."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx


@dataclass
class Glimpse:
    streamed: bool
    response: httpx.Response | None = None


_current: ContextVar[Glimpse] = ContextVar("quotaboard_glimpse")


def go_first(client: httpx.Client | httpx.AsyncClient) -> None:
    ours: Any = _asee if isinstance(client, httpx.AsyncClient) else _see
    if (hooks := client.event_hooks["response"]) and ours not in hooks:
        client.event_hooks["response"] = [ours, *hooks]


@contextmanager
def glimpsing(streamed: bool) -> Iterator[Glimpse]:
    token = _current.set(glimpse := Glimpse(streamed))
    try:
        yield glimpse
    finally:
        with suppress(ValueError):  # An abandoned task is closed outside its context.
            _current.reset(token)


def _see(response: httpx.Response) -> None:
    if _keep(response):
        response.read()


async def _asee(response: httpx.Response) -> None:
    if _keep(response):
        await response.aread()


def _keep(response: httpx.Response) -> bool:
    """Returns whether to read it now: httpx is about to, unless a hook raises and discards it."""
    glimpse = _current.get(Glimpse(streamed=True))
    glimpse.response = response
    return response.is_error and not glimpse.streamed
