from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from tqdm import tqdm

from dashboard.calls.ingest import MAX_EVENTS, ingest
from dashboard.calls.logs import read_log
from dashboard.core.refusal import Refusal

REFUSALS_SHOWN = 20


class Command(BaseCommand):
    help = "Load a log of calls, as JSON Lines or CSV. Running it twice changes nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        self.counts: Counter[str] = Counter()
        self.causes: list[str] = []
        size = file.stat().st_size or None
        with tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
            pending: dict[int, object] = {}
            try:
                for line, event in read_log(file, bar.update):
                    pending[line] = event
                    if len(pending) == MAX_EVENTS:
                        self._store(pending)
            except Refusal as refusal:
                self._store(pending)
                if not self.counts.total():
                    raise
                self._report()
                raise Refusal(f"{refusal} Nothing from there on was read.") from None
            self._store(pending)
        if not self.counts.total():
            raise Refusal("The file has no events.")
        self._report()
        if self.causes:
            if unlisted := self.counts["refused"] - len(self.causes):
                self.causes.append(f"And {unlisted:,} more.")
            raise Refusal("\n".join(self.causes))

    def _store(self, pending: dict[int, object]) -> None:
        causes = {line: str(each) for line, each in pending.items() if isinstance(each, Refusal)}
        lines = [line for line in pending if line not in causes]
        receipt = ingest([pending[line] for line in lines], live=False)
        causes |= {lines[index]: cause for index, cause in receipt.refused.items()}
        self.counts.update(new=len(receipt.stored), seen=receipt.duplicates, refused=len(causes))
        room = REFUSALS_SHOWN - len(self.causes)
        self.causes += [f"Line {line}: {causes[line]}" for line in sorted(causes)[:room]]
        pending.clear()

    def _report(self) -> None:
        summary = "Events: {new:,} imported, {seen:,} seen before, {refused:,} refused."
        self.stdout.write(summary.format_map(self.counts))
