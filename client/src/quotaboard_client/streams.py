"""Seeing a streamed body as the application reads it, without reading any of it ourselves."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar
from typing import Any

import httpx

MOST_KEPT = 1024 * 1024
_streamed: ContextVar[bool] = ContextVar("quotaboard_streamed", default=True)


def read_before_hooks(client: httpx.Client | httpx.AsyncClient, streamed: bool) -> None:
    """A hook that raises would discard an error's body, which httpx was about to read."""
    _streamed.set(streamed)
    ours: Any = _aread_error if isinstance(client, httpx.AsyncClient) else _read_error
    if (hooks := client.event_hooks["response"]) and ours not in hooks:
        client.event_hooks["response"] = [ours, *hooks]


def _read_error(response: httpx.Response) -> None:
    if response.is_error and not _streamed.get():
        response.read()


async def _aread_error(response: httpx.Response) -> None:
    if response.is_error and not _streamed.get():
        await response.aread()


class Tap(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __init__(self, stream: Any, kept: bytearray, on_close: Callable[[], object]) -> None:
        self._stream, self._kept, self._on_close = stream, kept, on_close

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            yield self._keep(chunk)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            yield self._keep(chunk)

    def close(self) -> None:
        self._on_close()
        self._stream.close()

    async def aclose(self) -> None:
        self._on_close()
        await self._stream.aclose()

    def _keep(self, chunk: bytes) -> bytes:
        self._kept += chunk[: MOST_KEPT - len(self._kept)]
        return chunk
