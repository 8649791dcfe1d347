"""One HTTP exchange in, a body or a Failure out.

Exchanges run concurrently on one thread per process. They go straight to an httpx transport:
a client would add a cookie jar, and a log line with the URL, which may hold the key.
httpx and aiohttp are imported on first use, because most commands never need them.
"""

from __future__ import annotations

import asyncio
import atexit
import os
import re
import socket
import ssl
import threading
import zlib
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.request import getproxies, proxy_bypass

from dashboard.core.failures import Failure, Remedy, classify, one_line
from dashboard.core.origins import check_url, is_loopback
from dashboard.core.redaction import redact, redact_key
from dashboard.core.refusal import Refusal

if TYPE_CHECKING:
    import httpx

DEADLINE_SECONDS = 15.0
BODY_LIMIT = 1024 * 1024
KEEP_ALIVE_SECONDS = 90
HEADERS = {"Accept": "application/json", "Accept-Encoding": "gzip", "User-Agent": "Quotaboard"}


@dataclass(frozen=True, slots=True)
class Request:
    """`auth_style` is "header" or "query". A header is the prefix, a space and the key."""

    url: str
    key: str = field(repr=False)
    auth_style: str = "header"
    auth_name: str = "Authorization"
    auth_prefix: str = "Bearer"


@dataclass(frozen=True, slots=True)
class Response:
    """A 2xx answer. `text` has the key taken out; `rate_limit` is calls a minute."""

    text: str
    rate_limit: int | None
    sent_at: datetime
    received_at: datetime


def submit(requests: Iterable[Request]) -> list[Future[Response | Failure]]:
    """Start all the exchanges at once, from any thread. No future ends in an exception."""
    with _starting:
        network = _network(os.getpid())
    return [asyncio.run_coroutine_threadsafe(network.get(each), network.loop) for each in requests]


def fetch(request: Request) -> Response | Failure:
    return submit([request])[0].result()


class _Network:
    """An event loop on a thread of its own, and the connections that it keeps alive."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._pid = os.getpid()
        self._transports: dict[str | None, httpx.AsyncBaseTransport] = {}
        threading.Thread(target=self.loop.run_forever, name="vendor", daemon=True).start()
        atexit.register(self._close)

    async def get(self, request: Request) -> Response | Failure:
        try:
            outcome = await self._exchange(request)
        except Exception as error:
            outcome = _network_failure(error)
        if isinstance(outcome, Failure):
            return replace(outcome, message=one_line(redact(outcome.message, [request.key])))
        return outcome

    async def _exchange(self, request: Request) -> Response | Failure:
        outgoing = _prepare(request)
        if isinstance(outgoing, Failure):
            return outgoing
        transport = self._transport(_proxy_for(outgoing.url.host))
        sent_at = datetime.now(UTC)
        async with asyncio.timeout(DEADLINE_SECONDS):
            response = await transport.handle_async_request(outgoing)
            body = await _read(response)
        now, status = datetime.now(UTC), response.status_code
        text = redact_key((body or b"").decode("utf-8-sig", "replace"), request.key)
        if not response.is_success:
            return classify(status, response.headers, text, now)
        if body is None:
            return Failure(status, "body_too_large", "The answer was over 1 MB.", Remedy.WAIT)
        limit = re.match(r"[1-9][0-9]{0,8}\b", response.headers.get("x-ratelimit-limit", ""))
        return Response(text, int(limit[0]) if limit else None, sent_at, now)

    def _transport(self, proxy: str | None) -> httpx.AsyncBaseTransport:
        if proxy not in self._transports:
            import httpx
            from httpx_aiohttp import AiohttpTransport

            self._transports[proxy] = AiohttpTransport(
                # With a limit, accounts would queue behind the slow ones.
                limits=httpx.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS),
                proxy=httpx.Proxy(proxy) if proxy else None,
            )
        return self._transports[proxy]

    def _close(self) -> None:
        if os.getpid() == self._pid:
            for transport in list(self._transports.values()):
                asyncio.run_coroutine_threadsafe(transport.aclose(), self.loop).result(5)


_starting = threading.Lock()


@cache
def _network(pid: int) -> _Network:
    """One for each process, since a thread does not survive a fork."""
    return _Network()


def _prepare(request: Request) -> httpx.Request | Failure:
    import httpx

    try:
        url = _parse(request.url)
    except (Refusal, httpx.InvalidURL, ValueError) as error:
        return Failure(None, "invalid_url", str(error), Remedy.HALT)
    if not (request.key.isascii() and request.key.isprintable()):
        message = "The key has a line break or another character that HTTP cannot carry."
        return Failure(None, "unsendable_key", message, Remedy.PARK)
    if request.auth_style == "query":
        url = url.copy_set_param(request.auth_name, request.key)
        return httpx.Request("GET", url, headers=HEADERS)
    credential = f"{request.auth_prefix.strip()} {request.key}".strip()
    return httpx.Request("GET", url, headers={**HEADERS, request.auth_name: credential})


@lru_cache(maxsize=1024)
def _parse(url: str) -> httpx.URL:
    import httpx

    check_url(url)
    return httpx.URL(url)


@lru_cache(maxsize=1024)
def _proxy_for(host: str) -> str | None:
    proxy = None if is_loopback(host) or proxy_bypass(host) else getproxies().get("https")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _read(response: httpx.Response) -> bytes | None:
    """The body, or None if it is over the limit as sent or once inflated."""
    body = b""
    try:
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > BODY_LIMIT:
                return None
    finally:
        await response.aclose()
    if response.headers.get("content-encoding", "").lower() == "gzip":
        # httpx would inflate it without a bound.
        body = zlib.decompressobj(wbits=31).decompress(body, BODY_LIMIT + 1)
    return body if len(body) <= BODY_LIMIT else None


def _network_failure(error: BaseException) -> Failure:
    """Named after the root cause. The libraries' own messages may quote the request."""
    cause: BaseException | None = error
    reason = ""
    while cause:
        match cause:
            case TimeoutError():
                message = f"No complete answer within {DEADLINE_SECONDS:g} s."
                return Failure(None, "timeout", message, Remedy.RETRY)
            case socket.gaierror():
                return Failure(None, "dns_error", "The host name did not resolve.", Remedy.RETRY)
            case ssl.SSLError() if not cause.__cause__:
                why = getattr(cause, "verify_message", None) or getattr(cause, "reason", None)
                return Failure(None, "tls_error", f"TLS failed: {why or 'cut off'}.", Remedy.RETRY)
            case OSError(errno=int(number)):
                reason = os.strerror(number)
            case _:
                reason = reason or type(cause).__name__
        cause = cause.__cause__
    return Failure(None, "connect_error", f"The exchange failed: {reason}.", Remedy.RETRY)
