from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from dashboard.core.refusal import Refusal
from dashboard.runtime.keys import forget_unreadable_secrets, settle_keys
from dashboard.runtime.startup import running_database


class Command(BaseCommand):
    help = "Go on after losing the encryption key, by erasing the secrets that it protected."
    needs_database = False  # which would insist on that key

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--yes", action="store_true", help="erase them")

    def handle(self, *, yes: bool, **_: Any) -> None:
        if not yes:
            raise Refusal(
                "This erases every stored API key and channel address that cannot be decrypted, "
                "and keeps all else. Add --yes to go ahead."
            )
        with running_database():
            settle_keys(database_is_new=True)
            forgotten = forget_unreadable_secrets()
        self.stdout.write(f"Secrets erased: {forgotten}. Enter those keys and channels again.")
