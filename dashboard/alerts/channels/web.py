"""Checking a webhook's URL and posting JSON to it, without ever repeating the URL."""

import json
import logging
import ssl
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

import httpx

from dashboard.alerts.channels import deadline
from dashboard.alerts.channels.kind import Fate, Undelivered
from dashboard.core import origins
from dashboard.core.failures import retry_after
from dashboard.core.refusal import Refusal

LONGEST_URL = 4000
LONGEST_REPLY = 4096
GONE = 410
ABOUT_THE_MESSAGE = {400, 413, 422}


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    retry_after: float | None
    # For comparing only. A server may echo the URL, in any encoding, so none of it is repeated.
    text: str = field(repr=False)

    @property
    def accepted(self) -> bool:
        return 200 <= self.status < 300

    def failure(self) -> Undelivered:
        """Even a 403 or 404 is retried: a proxy or a deployment may give one for a while."""
        reason = f"HTTP {self.status} {responses.get(self.status, '')}".strip() + "."
        if self.status == GONE:
            return Undelivered(reason, Fate.BROKEN)
        if self.status in ABOUT_THE_MESSAGE:
            return Undelivered(reason, Fate.REJECTED)
        if 300 <= self.status < 400:
            reason += " Redirects are not followed: give the final URL."
        return Undelivered(reason, Fate.RETRY, self.retry_after)


def check_url(target: str) -> str:
    target = target.strip()
    if len(target) > LONGEST_URL:
        raise Refusal(f"The URL is longer than {LONGEST_URL:,} characters.")
    origins.check_url(target)
    try:
        url, typed = httpx.URL(target), urlsplit(target)
        sent = (url.raw_path.partition(b"?")[0], url.query)
        intact = url.host and sent == (typed.path.encode() or b"/", typed.query.encode())
    except (httpx.InvalidURL, ValueError):
        raise Refusal("The URL's host is not valid.") from None
    if not intact:
        raise Refusal("The URL cannot be sent as it is: percent-encode its special characters.")
    return target


def host(target: str) -> str:
    return httpx.URL(target).host


def encode(document: object) -> bytes:
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace")


def post(
    url: str, body: bytes, headers: Mapping[str, str] | None = None, *, always_read: bool = False
) -> Reply:
    headers = {"Content-Type": "application/json", **(headers or {})}
    return _exchange(httpx.Request("POST", url, content=body, headers=headers), always_read)


def get(url: str) -> Reply:
    return _exchange(httpx.Request("GET", url), always_read=False)


def _exchange(request: httpx.Request, always_read: bool) -> Reply:
    """The request is made apart from the client, and so carries none of its cookies."""
    request.headers["User-Agent"] = "Quotaboard"
    request.extensions = {"trace": _watch, "timeout": httpx.Timeout(deadline.SECONDS).as_dict()}
    try:
        with closing(
            _client(origins.is_loopback(request.url.host)).send(request, stream=True)
        ) as reply:
            wait = retry_after(reply.headers.get("Retry-After"), datetime.now(UTC))
            text = _beginning(reply) if always_read or not reply.is_success else ""
            return Reply(reply.status_code, wait, text)
    except httpx.TimeoutException:
        raise TimeoutError from None
    except httpx.HTTPError as error:
        raise Undelivered(_explain(error), Fate.RETRY) from None


@cache
def _client(direct: bool) -> httpx.Client:
    # Whatever level the process logs at: these two would quote URLs and replies.
    for library in ("httpx", "httpcore"):
        logging.getLogger(library).setLevel(logging.WARNING)
    # No connection is kept: the deadline can only cut one that it saw being opened.
    limits = httpx.Limits(max_keepalive_connections=0)
    return httpx.Client(limits=limits, trust_env=not direct, verify=tls())


@cache
def tls() -> ssl.SSLContext:
    """The system's authorities, which hold a company's own, and httpx's, for a bare system."""
    context = httpx.create_ssl_context()
    context.load_default_certs()
    return context


def _watch(event: str, details: Mapping[str, Any]) -> None:
    if event.endswith("connect_tcp.complete"):
        deadline.watch(details["return_value"].get_extra_info("socket"))


def _beginning(reply: httpx.Response) -> str:
    """The status has settled the matter, so a body that breaks off changes nothing."""
    with suppress(httpx.HTTPError):
        return next(reply.iter_raw(LONGEST_REPLY), b"").decode(errors="replace").strip()
    return ""


def _explain(error: httpx.HTTPError) -> str:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "The server's certificate is not trusted."
    if isinstance(error, httpx.ProxyError):
        return "The proxy refused the connection."
    if isinstance(error, httpx.ConnectError):
        return "Could not connect."
    return "The connection broke before a reply came."
