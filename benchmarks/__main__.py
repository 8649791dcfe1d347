"""This product's speed beside Prometheus and Alertmanager's, measured one after the other."""

import argparse
import os

from benchmarks.rig.fleet import add_fleet_options, seeded_fleet
from benchmarks.rig.meters import print_table, stage
from benchmarks.speed import ours, peer, peer_queries
from benchmarks.speed.figures import TARGETS

OUR_PARTS = ("polling", "pages")
PEER_PARTS = ("peer-default", "peer-tuned", "peer-queries")
PEER_NOTES = """
- Prometheus scrapes ready-made text. That is its best case: the real vendor sends JSON, which
  needs json_exporter too, and Debian does not package that. Its memory is with no history and no
  user interface. "Tuned" evaluates rules every second, with `group_wait: 0s`.
- Its query times are for the queries alone, with nothing being scraped. For 31 days, its history
  has a sample a minute for the first 100 accounts, as polling would store, and one an hour for the
  rest. Before that it has one a day. So its times for all accounts and for months are too good."""


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--accounts", type=int, default=1000, help="10 or more (default: 1000)")
    parser.add_argument("--only", nargs="+", choices=OUR_PARTS + PEER_PARTS, help="these parts")
    add_fleet_options(parser)
    options = parser.parse_args()
    parts = set(options.only or OUR_PARTS + PEER_PARTS)
    notes = [f"- {options.accounts:,} accounts polled every minute, on {os.cpu_count()} cores."]
    columns = {}
    with seeded_fleet(options, options.accounts) as fleet:
        if parts.intersection(OUR_PARTS):
            columns["Quotaboard"], open_alerts = ours.measure(fleet, parts, options.minutes)
            notes.append(f"- {open_alerts:,} alerts were open. Pages are whole, over HTTP.")
        if parts.intersection(PEER_PARTS) and peer.INSTALLED:
            columns |= measure_peer(fleet, parts, options.minutes)
            notes.append(PEER_NOTES.strip())
        elif parts.intersection(PEER_PARTS):
            notes.append("- Prometheus, promtool or Alertmanager is not on PATH: no comparison.")
    rows = (
        [row, target, *(column.get(row, "not measured") for column in columns.values())]
        for row, target in TARGETS.items()
    )
    print_table(["", "Target", *columns], rows)
    print("", *notes, sep="\n")


def measure_peer(fleet, parts, minutes):
    queries, columns = {}, {}
    if "peer-queries" in parts:
        with stage("Prometheus: queries"):
            queries = peer_queries.measure(fleet.accounts)
    for configuration in peer.CONFIGURATIONS:
        name, polling = f"Prometheus, {configuration}", {}
        if f"peer-{configuration}" in parts:
            with stage(name):
                polling = peer.measure(fleet.vendor, fleet.accounts, configuration, minutes)
        columns[name] = polling | queries
    return columns


if __name__ == "__main__":
    main()
