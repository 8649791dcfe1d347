import json
from argparse import ArgumentParser
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from dashboard.core import document, forecast
from dashboard.core.readings import Meter, Reading
from dashboard.core.refusal import Refusal
from dashboard.core.tables.history import HistoryRow, disagreement, read_history
from dashboard.core.timeline import Timeline


class Command(BaseCommand):
    help = "Forecast from a CSV file of readings, as of each quota's last row. Stores nothing."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="columns: time, account, quota, used, limit")

    def handle(self, *, file: Path, **_: Any) -> None:
        series: dict[tuple[str, str], list[HistoryRow]] = defaultdict(list)
        for row in read_history(file):
            series[row.account, row.quota].append(row)
        if not series:
            raise Refusal("The file has a header but no readings.")
        lines = [json.dumps(_forecast(_in_order(series[key]))) for key in sorted(series)]
        self.stdout.write("\n".join(lines))


def _in_order(rows: list[HistoryRow]) -> list[HistoryRow]:
    rows.sort(key=lambda row: row.at)
    for one, other in pairwise(rows):
        if one.at == other.at and (one.used, one.limit) != (other.used, other.limit):
            raise disagreement(one.line, other.line)
    return rows


def _forecast(rows: list[HistoryRow]) -> dict[str, Any]:
    last, timeline, points = rows[-1], Timeline(), []
    for row in rows:
        meters = {row.quota: Meter(row.used, row.limit)}
        [period] = timeline.place(row.at, meters)
        limit = None if row.limit is None else float(row.limit)
        points.append(forecast.Point(period.clamp(row.at), period.start, float(row.used), limit))
    reading, now = Reading(meters), points[-1].at
    rhythm = forecast.learn(points, now)
    outlook = forecast.look_ahead(reading, period, now, {last.quota: rhythm} if rhythm else {}, {})
    subject = {"account": last.account, "quota": last.quota, "as_of": document.moment(last.at)}
    return {**subject, **document.quotas(reading, outlook)[last.quota]}
