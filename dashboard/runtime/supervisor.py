"""Keeps a set of forked processes running until a signal says stop.

They are forks, not fresh interpreters, so that they share the memory of what is imported.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.process import BaseProcess

from dashboard.core.refusal import Refusal

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
CHECK_SECONDS = 0.5
RESTART_SECONDS = 3  # the shortest time between two starts of one child
GRACE_SECONDS = 5


class Supervisor:
    def __init__(self, children: Mapping[str, Callable[[], object]]) -> None:
        self._children = children
        self._running: dict[str, BaseProcess] = {}
        self._started_at: dict[str, float] = {}
        # Only the supervisor holds the writing end, so the children read EOF when it dies.
        self._lifeline, self._lifeline_held = os.pipe()

    def run(self, *, on_start: Callable[[], object], on_check: Callable[[], object]) -> None:
        gc.freeze()  # or each child's collector would touch, and so copy, every shared page
        try:
            self._start_missing()
            on_start()
            while True:
                time.sleep(CHECK_SECONDS)
                on_check()
                self._forget_dead()
                self._start_missing()
        except (KeyboardInterrupt, SystemExit):
            logger.info("Stopping.")
        finally:
            for number in STOP_SIGNALS:  # a second Ctrl-C must not leave anything behind
                signal.signal(number, signal.SIG_IGN)
            self._stop_all()

    def _start_missing(self) -> None:
        for name in self._children.keys() - self._running.keys():
            if time.monotonic() >= self._started_at.get(name, -RESTART_SECONDS) + RESTART_SECONDS:
                child = multiprocessing.get_context("fork").Process(target=self._be, args=[name])
                child.start()
                self._running[name], self._started_at[name] = child, time.monotonic()
                logger.info("Started %s (pid %s).", name, child.pid)

    def _forget_dead(self) -> None:
        for name, child in list(self._running.items()):
            if not child.is_alive():
                logger.warning("%s ended with code %s; restarting it.", name, child.exitcode)
                _kill_with_descendants(self._running.pop(name))

    def _stop_all(self) -> None:
        for child in self._running.values():
            child.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self._running.values():
            child.join(max(0, deadline - time.monotonic()))
            _kill_with_descendants(child)

    def _be(self, name: str) -> None:
        os.setsid()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        os.close(self._lifeline_held)
        threading.Thread(target=self._die_with_supervisor, daemon=True).start()
        try:
            self._children[name]()
        except Refusal as refusal:
            raise SystemExit(f"{name}: {refusal}") from None

    def _die_with_supervisor(self) -> None:
        os.read(self._lifeline, 1)
        os.killpg(0, signal.SIGKILL)


def _kill_with_descendants(child: BaseProcess) -> None:
    assert child.pid is not None
    child.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.join()
