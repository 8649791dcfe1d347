"""Seeing a streamed body as the application reads it, without reading any of it ourselves."""

from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

import httpx

MOST_KEPT = 1024 * 1024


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
