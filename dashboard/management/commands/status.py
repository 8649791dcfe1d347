from argparse import ArgumentParser
from datetime import datetime
from typing import Any

import orjson
from django.core.management.base import BaseCommand
from django.utils import timezone

from dashboard.core import wording
from dashboard.core.failures import one_line
from dashboard.core.readings import OVERAGE
from dashboard.usage import status

HEADER = ("ACCOUNT", "STATE", "READ", "USE")


class Command(BaseCommand):
    help = "Show how every account stands, worst first. Exits 0 whatever their state."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="the status document, by name")

    def handle(self, *args: Any, **options: Any) -> None:
        now = timezone.now()
        ranked = status.ranked(now)
        if options["json"]:
            accounts = status.statuses(ranked.order_by(*status.BY_NAME), now)
            document = {"count": len(accounts), "accounts": [each.document() for each in accounts]}
            self.stdout.write(orjson.dumps(document).decode())
        elif accounts := status.statuses(ranked.order_by(*status.WORST_FIRST), now, outlooks=False):
            self.stdout.write(_table([HEADER, *(_row(each, now) for each in accounts)]))
        else:
            self.stdout.write("No accounts yet. Add one in the dashboard, or with import_accounts.")


def _row(account: status.Status, now: datetime) -> tuple[str, str, str, str]:
    facts = ["no reading this month"]
    if reading := account.reading:
        facts = [
            f"{name} {wording.usage(name, meter, reading.overage.currency)}"
            for name, meter in reading.meters.items()
            if name != OVERAGE or meter.used or reading.overage.enabled is not False
        ]
    if account.error_code:
        facts.append(f"last poll: {account.error_code}")
    age = f"{wording.duration(now - account.observed_at)} ago" if account.observed_at else "never"
    state = "paused" if account.paused else account.state.word
    return one_line(account.name), state, age, "; ".join(facts)


def _table(rows: list[tuple[str, str, str, str]]) -> str:
    widths = [*(max(len(row[column]) for row in rows) for column in range(3)), 0]
    return "\n".join("  ".join(map(str.ljust, row, widths)) for row in rows)
