"""What each child of `up` runs: gunicorn, a Celery worker and Celery beat."""

import resource
import socket
import warnings
from contextlib import suppress
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning, WorkerShutdown
from django.conf import settings
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from dashboard.celery import app
from dashboard.runtime.database import setup_lock
from dashboard.runtime.queue import ensure_queue

OPEN_FILES = 10_240  # a socket for every poll in flight; the most that macOS allows
GUNICORN = {
    "worker_class": "gthread",
    "workers": 2,
    "threads": 8,
    "graceful_timeout": 3,
    "loglevel": "warning",
    "logger_class": "dashboard.runtime.roles.GunicornLogger",
    "control_socket_disable": True,
    "limit_request_line": 8190,
}


class GunicornLogger(Logger):  # type: ignore[misc]
    def setup(self, _config: Any) -> None:
        """Leave its lines to our own formatter, which keeps one-time links out of them."""
        self.error_log.propagate = True


class Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: Any, listener: socket.socket) -> None:
        self.application = application
        self.options = GUNICORN | {"bind": f"fd://{listener.detach()}"}
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self.application


def run_web(application: Any, listener: socket.socket) -> None:
    Gunicorn(application, listener).run()


def run_worker() -> None:
    if not settings.BROKER_URL:  # it may have been dropped since `up` started
        with setup_lock(settings.DATABASE_URL) as direct:
            ensure_queue(direct)
    # As root it warns at length, and advises an option that `up` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    app.Worker(quiet=True, without_mingle=True, without_gossip=True, without_heartbeat=True).start()


def run_beat() -> None:
    app.Beat(quiet=True).run()


def allow_many_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


@signals.setup_logging.connect
def _keep_our_logging(**_: Any) -> None:
    """Celery sets up logging of its own unless this signal has a receiver."""


@signals.worker_shutting_down.connect
def _stop_waiting_for_messages(**_: Any) -> None:
    """Saves up to four idle seconds. Tasks that are running still get to finish."""
    raise WorkerShutdown(0)
