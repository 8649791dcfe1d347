"""Getting the database ready for a command, whatever state the home is in."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from dashboard.runtime.home import Home
from dashboard.runtime.keys import settle_keys
from dashboard.runtime.locks import locked
from dashboard.runtime.postgres import EmbeddedPostgres


@contextmanager
def ready_database() -> Iterator[None]:
    Home(settings.HOME).create()
    with EmbeddedPostgres(settings.HOME).in_use():
        try:
            with locked(settings.HOME / ".migrate.lock"):
                executor = MigrationExecutor(connection)
                settle_keys(database_is_new=not executor.loader.applied_migrations)
                if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                    call_command("migrate", verbosity=0, skip_checks=True)
            yield
        finally:
            connection.close()
            connection.close_pool()  # type: ignore[attr-defined]
