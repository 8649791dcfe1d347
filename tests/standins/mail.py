"""A loopback mail server that records letters and can be told to misbehave."""

import asyncio
import email
import email.policy
import threading
import time
from contextlib import closing
from dataclasses import dataclass

from aiosmtpd.smtp import SMTP

from tests.standins.receiver import DRIP, HANG, HANG_UP, Recorder


@dataclass
class Letter:
    recipients: list
    message: email.message.EmailMessage
    at: float  # time.monotonic()

    @property
    def subject(self):
        return self.message["Subject"].strip()

    @property
    def text(self):
        return self.message.get_body(["plain"]).get_content()

    @property
    def html(self):
        return self.message.get_body(["html"]).get_content()


class Smtp(Recorder):
    """Each scripted step takes one connection. `hang` never greets; `hang_up` takes one letter."""

    def __init__(self, port=0, ssl=None, **options):
        super().__init__()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        listening = self._loop.create_server(
            lambda: _Session(self, loop=self._loop, hostname="localhost", **options),
            "127.0.0.1",
            port,
            ssl=ssl,
        )
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"smtp://127.0.0.1:{self.port}"

    def fail(self, reply="451 Try later", times=1, at="DATA"):
        """`at` is "RCPT" or "DATA"."""
        self.script((at, reply), times)

    def drop_connections(self):
        asyncio.run_coroutine_threadsafe(self._drop(), self._loop).result()

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.drop_connections()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _drop(self):
        sessions = asyncio.all_tasks() - {asyncio.current_task()}
        for session in sessions:
            session.cancel()
        await asyncio.gather(*sessions, return_exceptions=True)

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return server.refusal("RCPT") or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if refusal := server.refusal("DATA"):
            return refusal
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self._record(self.messages, Letter(envelope.rcpt_tos, message, time.monotonic()))
        if server.step == HANG_UP:
            self._loop.call_soon(server.transport.close)
        return "250 OK"


class _Session(SMTP):
    async def _handle_client(self):
        recorder = self.event_handler
        self.step = recorder._next_step()
        recorder._record(recorder.attempts, time.monotonic())
        with closing(self.transport):
            while self.step in (HANG, DRIP):
                if self.step == DRIP:
                    await self.push("220-Nearly ready")
                await asyncio.sleep(0.05)
            await super()._handle_client()

    def refusal(self, command):
        return self.step[1] if isinstance(self.step, tuple) and self.step[0] == command else None
