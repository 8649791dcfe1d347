"""The stand-in's HTTP server, on a thread of the calling process."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Coroutine
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

from aiohttp import web

from dashboard.demo.standin.customer import Customer, Reply, UsageCall, error
from dashboard.demo.standin.endpoints import ROUTES, Endpoint, missing, usage

BACKLOG = 4096


class StandIn:
    """`with StandIn() as vendor:` serves at `vendor.url` until the block ends."""

    def __init__(self, port: int = 0, latency: float = 0.0) -> None:
        # Bound at once, so that the address is known before a fork that will serve it.
        self.listener = socket.create_server(("127.0.0.1", port), backlog=BACKLOG)
        self.port: int = self.listener.getsockname()[1]
        self.latency = latency
        self.customers: dict[str, Customer] = {}
        # The key is expected as a bearer token, unless one of these names another place.
        self.key_header: str | None = None
        self.key_parameter: str | None = None
        self.app = web.Application()
        for method, path, endpoint in ROUTES:
            self.app.router.add_route(method, path, partial(self._handle, endpoint))
        self._by_key: dict[str, Customer] = {}

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def usage_url(self) -> str:
        return f"{self.url}/v1/usage"

    def add(self, name: str = "acme", key: str | None = None, **options: Any) -> Customer:
        """Open an account. The options are those of Customer and Ledger."""
        customer = self.customers[name] = Customer(name, [], **options)
        self.add_key(customer, key)
        return customer

    def add_key(self, customer: Customer, key: str | None = None) -> str:
        key = key or f"sk_{secrets.token_hex(16)}"
        customer.keys.append(key)
        self._by_key[key] = customer
        return key

    def __enter__(self) -> Self:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="stand-in", daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, step: Coroutine[None, None, None]) -> None:
        asyncio.run_coroutine_threadsafe(step, self._loop).result()

    async def _start(self) -> None:
        self._runner = web.AppRunner(
            self.app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.SockSite(self._runner, self.listener, backlog=BACKLOG).start()

    async def _handle(self, endpoint: Endpoint, request: web.Request) -> web.StreamResponse:
        key = self._key(request)
        if isinstance(key, Reply):
            return await _send(request, key)
        customer = self._by_key.get(key)
        if not customer:
            return await _send(request, error("invalid_api_key"))
        if endpoint is usage:
            customer.polls += 1
            customer.usage_calls.append(UsageCall(datetime.now(UTC), key, request.headers))
        script = customer.scripted(endpoint.__name__) or Reply()
        if self.latency or script.delay:
            await asyncio.sleep(self.latency + script.delay)
        reply = script if script.status else await _serve(endpoint, customer, key, request)
        if script.cut and request.transport:
            request.transport.abort()
        elif endpoint is not usage:
            customer.tally[reply.status or 200, _code(reply)] += 1
        limit = {"X-RateLimit-Limit": str(customer.per_minute)}
        headers = {**(limit if (reply.status or 200) < 300 else {}), **script.headers}
        return await _send(request, reply, headers, script.drip)

    def _key(self, request: web.Request) -> str | Reply:
        """The key, or what FastAPI answers when it is not where it should be."""
        if self.key_parameter:
            return request.query.get(self.key_parameter) or missing("query", self.key_parameter)
        if self.key_header:
            return request.headers.get(self.key_header) or missing("header", self.key_header)
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        return key if scheme == "Bearer" else Reply(403, {"detail": "Not authenticated"})


async def _serve(endpoint: Endpoint, customer: Customer, key: str, request: web.Request) -> Reply:
    try:
        body = dict(await request.json()) if request.body_exists else {}
    except (ValueError, TypeError):
        body = {}
    customer.expire_jobs()
    fields = {**body, **request.query, **request.match_info}
    return customer.admit(key) or endpoint(customer, fields)


def _code(reply: Reply) -> str | None:
    match reply.body:
        case {"detail": {"code": str(code)}}:
            return code
    return None


async def _send(
    request: web.Request, reply: Reply, headers: dict[str, str] | None = None, drip: float = 0.0
) -> web.StreamResponse:
    status, headers = reply.status or 200, {**reply.headers, **(headers or {})}
    if not isinstance(reply.body, str | bytes):
        headers.setdefault("Content-Type", "application/json")
    if not drip:
        return web.Response(status=status, body=reply.content, headers=headers)
    response = web.StreamResponse(status=status, headers=headers)
    await response.prepare(request)
    for byte in reply.content:
        await asyncio.sleep(drip)
        await response.write(bytes([byte]))
    return response
