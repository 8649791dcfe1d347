from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from dashboard.runtime.restore import restore


class Command(BaseCommand):
    help = "Load a backup into an empty home, or an empty external database."
    needs_database = False  # nothing is touched until the file and the passphrase are checked

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_: Any) -> None:
        restore(file)
        self.stdout.write(f"Restored {file}.")
