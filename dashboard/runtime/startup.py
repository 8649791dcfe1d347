"""Getting the database ready for a command, whatever state the home is in."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from dashboard.core.refusal import Refusal
from dashboard.runtime.backup import copy_before_migrating
from dashboard.runtime.database import setup_lock
from dashboard.runtime.home import Home
from dashboard.runtime.keys import check_keys_fit, settle_keys
from dashboard.runtime.postgres import EmbeddedPostgres
from dashboard.runtime.queue import ensure_queue


@contextmanager
def running_database() -> Iterator[EmbeddedPostgres | None]:
    """Gives the embedded server, or None when the database is external."""
    Home(settings.HOME).create()
    embedded = EmbeddedPostgres(settings.HOME) if settings.DATABASE_IS_EMBEDDED else None
    with ExitStack() as stack:
        if embedded:
            stack.enter_context(embedded.in_use())
        stack.callback(close_connections)
        yield embedded


@contextmanager
def ready_database() -> Iterator[EmbeddedPostgres | None]:
    with running_database() as embedded:
        bring_up_to_date()
        yield embedded


def bring_up_to_date() -> None:
    with setup_lock(settings.DATABASE_URL) as direct:
        executor = MigrationExecutor(connection)
        check_known(executor.loader.applied_migrations, executor.loader, "This database")
        is_new = not executor.loader.applied_migrations
        settle_keys(database_is_new=is_new)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if settings.DATABASE_IS_EMBEDDED and not is_new:
                copy_before_migrating()
            call_command("migrate", verbosity=0, skip_checks=True)
        check_keys_fit()
        if not settings.BROKER_URL:
            ensure_queue(direct)


def check_known(applied: Iterable[tuple[str, str]], loader: MigrationLoader, holder: str) -> None:
    ours = loader.disk_migrations
    squashed = {tuple(key) for migration in ours.values() for key in migration.replaces}
    if unknown := set(applied) - ours.keys() - squashed:
        app, name = min(unknown)
        raise Refusal(f"{holder} is a later release's or another program's: it has {app}.{name}.")


def close_connections() -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
