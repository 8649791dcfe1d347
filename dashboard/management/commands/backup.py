from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from django.template.defaultfilters import pluralize

from accounts.models import Account
from dashboard.core.refusal import Refusal
from dashboard.runtime.archive import ask_passphrase
from dashboard.runtime.backup import write_backup


class Command(BaseCommand):
    help = "Write the database and its keys to one file. Safe while Quotaboard runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="replaced only once the backup is complete")

    def handle(self, *, file: Path, **_: Any) -> None:
        if not file.parent.is_dir() or (file.exists() and not file.is_file()):
            raise Refusal(f"Cannot write {file}: name a file in a folder that exists.")
        write_backup(file.resolve(), ask_passphrase(twice=True))
        # The count shows up a backup of the wrong home, which would otherwise pass for a good one.
        count, size = Account.objects.count(), file.stat().st_size
        self.stdout.write(f"Wrote {file}: {count:,} account{pluralize(count)}, {size:,} bytes.")
