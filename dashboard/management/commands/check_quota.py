import json
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand
from django.utils import timezone

from accounts.lookup import account_named
from dashboard.core.fit import Answer
from dashboard.usage.checking import check

# 1 is a refusal and 2 a usage error, as for every command.
EXIT_CODES = {Answer.FITS: 0, Answer.OVERAGE: 3, Answer.STOPS: 4, Answer.UNKNOWN: 5}


class Command(BaseCommand):
    help = (
        "Ask whether a job fits a quota. Exits 0 if it does, 3 if it would run on overage, "
        "4 if service would stop, and 5 if that is not known."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("account", metavar="ACCOUNT")
        parser.add_argument("quota", metavar="QUOTA")
        parser.add_argument("units", metavar="UNITS", type=int)
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, account: str, quota: str, units: int, **options: Any) -> None:
        fit = check(account_named(account), quota, units, timezone.now())
        self.stdout.write(json.dumps(fit.document()) if options["json"] else fit.reason)
        if code := EXIT_CODES[fit.answer]:
            sys.exit(code)
