"""`up`: the database, then web, worker and beat, in the foreground."""

import fcntl
import logging
import socket
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module

from django.conf import settings
from kombu.exceptions import OperationalError

from accounts.signin import first_admin_link
from dashboard.celery import app
from dashboard.core.refusal import Refusal
from dashboard.runtime.home import Home
from dashboard.runtime.listening import adopt_address, listen
from dashboard.runtime.locks import is_held, locked
from dashboard.runtime.postgres import EmbeddedPostgres
from dashboard.runtime.roles import allow_many_open_files, run_beat, run_web, run_worker
from dashboard.runtime.startup import close_connections, ready_database
from dashboard.runtime.static import collect_if_changed
from dashboard.runtime.supervisor import Supervisor

logger = logging.getLogger(__name__)

ROLES = ("web", "worker", "beat")
Action = Callable[[], object]


def serve(
    host: str,
    port: int,
    *,
    roles: Collection[str] = ROLES,
    prepare: Action | None = None,
    invitation: Callable[[], str] | None = None,
    extra: Mapping[str, Action] | None = None,
) -> None:
    """Run until stopped.

    `prepare` gets the ready database, `invitation` says how to get in, and each of `extra` is one
    more child.
    """
    home = Home(settings.HOME)
    home.create()
    allow_many_open_files()
    with ExitStack() as stack:
        stack.enter_context(locked(home.up_lock, fcntl.LOCK_SH))
        listener = stack.enter_context(_front_door(host, port)) if "web" in roles else None
        _check_broker()
        embedded = stack.enter_context(ready_database())
        if prepare:
            prepare()
        children = {**(extra or {}), **_load(roles, listener)}
        greeting = f"Quotaboard is running: {', '.join(roles)}."
        if listener:
            way_in = (invitation or _invite_first_admin)()
            greeting = f"Quotaboard is running at {settings.SITE_URL}\n{way_in}".strip()
        close_connections()  # a fork must not share them
        Supervisor(children).run(
            on_start=partial(print, greeting, flush=True), on_check=partial(_revive, embedded)
        )


@contextmanager
def _front_door(host: str, port: int) -> Iterator[socket.socket]:
    """Workers and beats can be many, but a home has one address."""
    lock = settings.HOME / ".web.lock"
    if is_held(lock):
        raise Refusal(f"Quotaboard is already running on {settings.HOME}, at {settings.SITE_URL}.")
    with locked(lock), listen(host, port) as listener:
        adopt_address(host, listener)
        yield listener


def _check_broker() -> None:
    if settings.BROKER_URL:
        try:
            with app.connection_for_write(connect_timeout=5) as broker:
                broker.ensure_connection(max_retries=0)
        except OperationalError as error:
            raise Refusal(f"Cannot reach the broker: {error}") from None


def _load(roles: Collection[str], listener: socket.socket | None) -> dict[str, Action]:
    """Import everything before forking, so that the children share it and start at once."""
    import_module("dashboard.tasks")
    import_module("celery.apps.worker")
    children: dict[str, Action] = {"worker": run_worker, "beat": run_beat}
    if listener:
        collect_if_changed()
        import_module(settings.ROOT_URLCONF)
        children["web"] = partial(run_web, import_module("dashboard.wsgi").application, listener)
    return {role: children[role] for role in roles}


def _invite_first_admin() -> str:
    link = first_admin_link()
    return f"Create the first admin with this one-time link: {link}" if link else ""


def _revive(embedded: EmbeddedPostgres | None) -> None:
    if embedded and embedded.has_died():
        logger.warning("The embedded Postgres ended; restarting it.")
        try:
            embedded.ensure_running()
        except Refusal as refusal:  # such as a full disk, which may pass
            logger.error("%s", refusal)
