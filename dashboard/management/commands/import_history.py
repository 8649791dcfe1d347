from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone
from tqdm import tqdm

from dashboard.core.refusal import Refusal
from dashboard.core.tables.history import read_history
from dashboard.usage import habits, importing

# Shown only on a terminal.
BAR: dict[str, Any] = {"disable": None, "leave": False, "unit_scale": True}


class Command(BaseCommand):
    help = "Add past readings from a CSV file. All of it is stored, or none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="columns: time, account, quota, used, limit")

    def handle(self, *, file: Path, **_: Any) -> None:
        now = timezone.now()
        size = file.stat().st_size if file.is_file() else None
        with transaction.atomic():
            with tqdm(desc="Checking", total=size, unit="B", **BAR) as bar:
                staged = importing.stage(read_history(file, bar.update), now)
            if not staged.rows:
                raise Refusal("The file has a header but no readings.")
            with tqdm(desc="Storing", total=staged.rows, unit=" rows", **BAR) as bar:
                importing.store(staged, now, bar.update)
        accounts = sorted(staged.quotas)
        for start in tqdm(range(0, len(accounts), habits.BATCH), desc="Learning", **BAR):
            habits.learn(accounts[start : start + habits.BATCH], now)
        self.stdout.write(
            f"Imported {staged.rows:,} reading{pluralize(staged.rows)} "
            f"for {len(accounts):,} account{pluralize(accounts)}."
        )
        if staged.unfamiliar:
            names = ", ".join(sorted(staged.unfamiliar)[:20])
            self.stderr.write(f"Stored as new quotas, beside those already known: {names}.")
