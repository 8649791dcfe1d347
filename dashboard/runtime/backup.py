"""Writing the database, as of one instant, to a backup file."""

import logging
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder

from dashboard.runtime.archive import MANIFEST, Keys, Manifest, SealedKeys
from dashboard.runtime.home import replacing
from dashboard.runtime.keys import current_encryption_keys
from dashboard.runtime.tables import copy_out, own_tables

logger = logging.getLogger(__name__)

COPIES_KEPT = 3


def write_backup(path: Path, passphrase: str | None) -> None:
    with (
        replacing(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        transaction.atomic(durable=True),
        connection.cursor() as cursor,
    ):
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cursor.execute("SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601")
        applied = sorted(MigrationRecorder(connection).applied_migrations())
        # Read after the snapshot began, in case a rotation has just added a key.
        keys = Keys(encryption=current_encryption_keys(), signing=settings.SECRET_KEY)
        sealed = SealedKeys.seal(keys, passphrase) if passphrase else None
        manifest = Manifest(migrations=applied, tables=own_tables(), keys=sealed)
        with archive.open(MANIFEST, "w") as member:
            member.write(manifest.model_dump_json(indent=1).encode())
        for table in manifest.tables:
            with archive.open(table.member, "w", force_zip64=True) as member:
                copy_out(table, member)


def copy_before_migrating() -> None:
    """It needs no passphrase, because the keys stay out of it, in the home."""
    folder = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    # Named for the schema, so that retrying a failed upgrade cannot push out the good copy.
    applied = len(MigrationRecorder(connection).applied_migrations())
    path = folder / f"before-migration-{applied + 1:04}.zip"
    logger.info("Copying the database to %s before migrating it.", path)
    write_backup(path, passphrase=None)
    for old in sorted(folder.glob("before-migration-*.zip"))[:-COPIES_KEPT]:
        if old != path:
            old.unlink()
