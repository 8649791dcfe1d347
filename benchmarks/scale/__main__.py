"""Polling, pages, commands and disk at several sizes, with 13 months of history."""

import argparse
from datetime import UTC, datetime

from benchmarks.rig.fleet import add_fleet_options, seeded_fleet
from benchmarks.rig.meters import print_table, stage
from benchmarks.scale import charts, commands, disk, pages, polling

WHILE_UP = {
    "polling": lambda fleet, options, now: polling.measure(fleet, options.minutes),
    "pages": lambda fleet, options, now: pages.measure(fleet, now, options.match),
    "charts": lambda fleet, options, now: charts.measure(fleet),
    "commands": lambda fleet, options, now: commands.measure_queries(fleet, now),
    "files": lambda fleet, options, now: commands.measure_files(fleet, now),
}
PARTS = [*WHILE_UP, "disk"]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument(
        "--accounts", type=int, nargs="+", default=[10, 1000, 10_000], help="10 or more each"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--match", default="", metavar="REGEX", help="only pages at such addresses")
    add_fleet_options(parser)
    options = parser.parse_args()
    columns = {}
    try:
        for count in options.accounts:
            with seeded_fleet(options, count) as fleet:
                measure(fleet, options, columns.setdefault(f"{count:,} accounts", {}))
    finally:
        # A failure late in a long run does not cost the figures before it.
        labels = dict.fromkeys(label for column in columns.values() for label in column)
        rows = ([label, *(each.get(label, "") for each in columns.values())] for label in labels)
        print_table(["", *columns], rows)


def measure(fleet, options, column):
    size = f"{len(fleet.accounts):,} accounts"
    if parts := [part for part in WHILE_UP if part in options.only]:
        with fleet.up():
            fleet.running.wait_for(lambda: any(fleet.vendor.polls().values()), seconds=120)
            for part in parts:
                with stage(f"{size}: {part}"):
                    column |= WHILE_UP[part](fleet, options, datetime.now(UTC))
    if "disk" in options.only:
        with stage(f"{size}: disk"):
            column |= disk.measure(fleet)


if __name__ == "__main__":
    main()
