import asyncio
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.util import Finalize
from typing import Any, TypeVar

import httpx

from quotaboard_client import hooks
from quotaboard_client.describing import Call, Event, Vendor
from quotaboard_client.outbox import Outbox
from quotaboard_client.streams import Tap

Client = TypeVar("Client", httpx.Client, httpx.AsyncClient)


class Reporter:
    """Sends calls to Quotaboard in the background. Make one, and attach any number of clients."""

    def __init__(
        self,
        url: str,
        token: str,
        *,
        capacity: int = 10_000,
        interval: float = 1.0,
        exit_timeout: float = 5.0,
    ) -> None:
        endpoint = url.rstrip("/") + "/api/v1/events"
        self._new_outbox = partial(Outbox, endpoint, token.strip(), capacity, interval)
        self._exit_timeout = exit_timeout
        # By process: a fork inherits its parent's locks and events, but not its thread.
        self._outboxes: dict[int, Outbox] = {}
        self._streaming: dict[Call, Callable[[], object]] = {}

    @property
    def sent(self) -> int:
        return self._outbox.sent

    @property
    def dropped(self) -> int:
        return self._outbox.dropped

    def attach(
        self,
        client: Client,
        *,
        account: str,
        application: str = "",
        key: str = "",
        host: str = "",
        vendor: Vendor | None = None,
    ) -> Client:
        """Report the client's calls to `host`: by default its base URL's or, with none, all.

        `key` is the key's label. Without it, reports carry the fingerprint of the key.
        """
        constants: Event = {"account": account, "application": application, "key": key}
        address = httpx.URL(host if "//" in host else f"//{host}")
        host, vendor = address.host or client.base_url.host, vendor or Vendor()
        # Unlike event hooks, `send` also sees the calls that get no response.
        send: Any = getattr(client.send, "unreported", client.send)

        def begin(request: httpx.Request) -> Call | None:
            with self._harmless():
                hooks.go_first(client)
                if host in ("", request.url.host):
                    return Call(request, vendor, constants)
            return None

        def send_sync(request: httpx.Request, **options: Any) -> httpx.Response:
            with self._watching(begin(request), options.get("stream", False)) as answered:
                return answered(send(request, **options))

        async def send_async(request: httpx.Request, **options: Any) -> httpx.Response:
            with self._watching(begin(request), options.get("stream", False)) as answered:
                return answered(await send(request, **options))

        wrapper: Any = send_async if isinstance(client, httpx.AsyncClient) else send_sync
        wrapper.unreported = send
        client.send = wrapper  # type: ignore[method-assign]
        return client

    def flush(self, timeout: float = 5.0) -> bool:
        """Wait for what is buffered to be sent. Returns whether it was."""
        return self._outbox.flush(timeout)

    @property
    def _outbox(self) -> Outbox:
        if (pid := os.getpid()) not in self._outboxes:
            self._outboxes.setdefault(pid, self._new_outbox())
            # As atexit, but it also runs in multiprocessing's children, which skip that.
            Finalize(None, self._at_exit, exitpriority=0)
        return self._outboxes[pid]

    def _at_exit(self) -> None:
        with self._harmless():
            for finish in list(self._streaming.values()):
                finish()
            if not self.flush(self._exit_timeout):
                self._outbox.drop(len(self._outbox), "they could not be sent before the exit")

    @contextmanager
    def _harmless(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            with suppress(Exception):
                self._outbox.drop(1, f"a call could not be described ({type(error).__name__})")

    @contextmanager
    def _watching(
        self, call: Call | None, streamed: bool
    ) -> Iterator[Callable[[httpx.Response], httpx.Response]]:
        def answered(response: httpx.Response) -> httpx.Response:
            if call:
                with self._harmless():
                    self._answered(call, response)
            return response

        with hooks.glimpsing(streamed) as glimpse:
            try:
                yield answered
            except (httpx.RequestError, asyncio.CancelledError) as error:
                if call:
                    with self._harmless():
                        call.unanswered(error)
                        self._outbox.put(call.event)
                raise
            except Exception:
                if glimpse.response is not None:  # One of the application's hooks raised.
                    answered(glimpse.response)
                raise

    def _answered(self, call: Call, response: httpx.Response) -> None:
        call.answered(response)
        outbox = self._outbox
        if response.is_closed or not call.needs_body:
            self._finish(outbox, call, lambda: response.content)
            return
        kept, headers = bytearray(), response.headers

        def decoded() -> bytes:
            return httpx.Response(200, headers=headers, content=bytes(kept)).content

        # It runs once: when the response is closed, or else forgotten, or else at the exit.
        finish = weakref.finalize(response, self._finish, outbox, call, decoded)
        self._streaming[call] = finish
        response.stream = Tap(response.stream, kept, finish)

    def _finish(self, outbox: Outbox, call: Call, body: Callable[[], bytes]) -> None:
        self._streaming.pop(call, None)
        if call.needs_body:
            with suppress(Exception):  # Unread, cut short or not JSON: the status must do.
                call.read(body())
        with self._harmless():
            if outbox is self._outbox:  # Or the call is the parent's to report.
                outbox.put(call.event)
