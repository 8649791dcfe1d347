from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from django.template.defaultfilters import pluralize

from accounts.importing import import_accounts
from dashboard.core.tables.accounts import COLUMNS, read_accounts


class Command(BaseCommand):
    help = "Add accounts and their keys from a CSV file. All of it is stored, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        required = ", ".join(column.name for column in COLUMNS if not column.optional)
        optional = ", ".join(column.name for column in COLUMNS if column.optional)
        parser.add_argument("file", type=Path, help=f"columns: {required}; optional: {optional}")

    def handle(self, *, file: Path, **_: Any) -> None:
        done = import_accounts(read_accounts(file))
        accounts = f"{done.accounts_added:,} account{pluralize(done.accounts_added)}"
        keys = f"{done.keys_added:,} key{pluralize(done.keys_added)}"
        if done.keys_added or done.updated:
            self.stdout.write(f"Added {accounts} and {keys}; updated {done.updated:,}.")
        else:
            self.stdout.write("Nothing changed: every account and key was already there.")
