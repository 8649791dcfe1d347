"""Loading a backup into an empty install: all of it, or nothing."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from dashboard.config import load_config
from dashboard.core.refusal import Refusal
from dashboard.runtime import tables
from dashboard.runtime.archive import MANIFEST, Keys, Manifest, ask_passphrase
from dashboard.runtime.database import setup_lock
from dashboard.runtime.home import Home
from dashboard.runtime.locks import is_held
from dashboard.runtime.startup import bring_up_to_date, check_known, running_database

LARGEST_MANIFEST = 10 << 20
# Whatever else a team enters or gathers belongs to one of these.
SIGNS_OF_USE = ("accounts.User", "accounts.Account", "accounts.Token", "alerts.Channel")
# What zipfile raises, depending on which byte is wrong.
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


def restore(path: Path) -> None:
    home = Home(settings.HOME)
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            manifest = _verified_manifest(archive)
        except DAMAGE:
            raise Refusal(f"{path} is damaged, or is not a Quotaboard backup.") from None
        check_known(manifest.migrations, MigrationLoader(None), "This backup")
        keys = _keys(manifest)
        if home.up_lock.exists() and is_held(home.up_lock):
            raise Refusal(f"Quotaboard is running on {home.path}; restore into an empty home.")
        with running_database():
            with setup_lock(settings.DATABASE_URL), transaction.atomic():
                _check_unused()
                _load(archive, manifest)
                if keys:  # before the commit: the rows must never exist without them
                    _adopt(keys, home)
            bring_up_to_date()


def _verified_manifest(archive: ZipFile) -> Manifest:
    with archive.open(MANIFEST) as member:
        manifest = Manifest.model_validate_json(member.read(LARGEST_MANIFEST))
    if {table.member for table in manifest.tables} - set(archive.namelist()) or archive.testzip():
        raise BadZipFile
    return manifest


def _keys(manifest: Manifest) -> Keys | None:
    if manifest.keys is None:
        if not settings.ENCRYPTION_KEYS:
            raise Refusal(
                "A copy taken before migrating holds no keys: first copy encryption.key from "
                f"its home into {settings.HOME}."
            )
        return None
    keys = manifest.keys.unseal(ask_passphrase(twice=False))
    if (given := load_config().encryption_keys) and not set(keys.encryption) <= set(given):
        raise Refusal(
            "QUOTABOARD_ENCRYPTION_KEYS lacks this backup's key. Restore with it unset; "
            "the key is then written to encryption.key in the home."
        )
    return keys


def _check_unused() -> None:
    loader = MigrationLoader(connection)
    check_known(loader.applied_migrations, loader, "This database")
    present = connection.introspection.table_names()
    for model in map(apps.get_model, SIGNS_OF_USE):
        if model._meta.db_table in present and model._base_manager.exists():
            raise Refusal(
                f"This install already has {model._meta.verbose_name_plural}; "
                "restore into an empty home and database."
            )


def _load(archive: ZipFile, manifest: Manifest) -> None:
    """Build the schema of the backup's day, and fill it. Later migrations run afterwards."""
    tables.drop(tables.own_tables())
    _migrate_to(set(manifest.migrations))
    try:
        with tables.foreign_keys_checked_after(manifest.tables), connection.wrap_database_errors:
            for table in manifest.tables:
                with archive.open(table.member) as member:
                    tables.copy_in(table, member)
    except (DataError, IntegrityError, ProgrammingError) as error:
        cause = str(error).splitlines()[0]
        raise Refusal(f"The backup does not fit its own schema: {cause}") from None


def _migrate_to(wanted: set[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    steps = executor.migration_plan(latest)
    executor.migrate(
        latest, [step for step in steps if (step[0].app_label, step[0].name) in wanted]
    )


def _adopt(keys: Keys, home: Home) -> None:
    if not load_config().encryption_keys:
        home.save_encryption_keys(keys.encryption)
    home.save_secret_key(keys.signing)
