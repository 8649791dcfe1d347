from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand
from django.template.defaultfilters import pluralize

from dashboard.config import load_config
from dashboard.keys import encryption


class Command(BaseCommand):
    help = "Encrypt stored keys and channels with a new key. It is safe to interrupt and run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--drop-old", action="store_true", help="make no new key; erase all but the newest"
        )

    def handle(self, *, drop_old: bool, **_: Any) -> None:
        if drop_old:
            dropped = encryption.drop_old_keys()
            self.stdout.write(f"Erased {dropped} old key{pluralize(dropped)}.")
            return
        count = encryption.rotate()
        self.stdout.write(f"Encrypted {count:,} secret{pluralize(count)} with the newest key.")
        if load_config().encryption_keys:
            self.stdout.write(
                "That is the first in QUOTABOARD_ENCRYPTION_KEYS; any others can now be removed."
            )
        else:
            self.stdout.write(
                "Old keys are kept, for older copies of the database. --drop-old erases them."
            )
