"""This product's column."""

import math
from functools import partial

from benchmarks.rig.meters import median_seconds, milliseconds, pss_megabytes, stage, wait_until
from benchmarks.speed import figures
from benchmarks.speed.crossings import watch_polling

OVERVIEW_PAGE = 100


def measure(fleet, parts, minutes):
    """The figures, and the number of alerts that were open at the start."""
    found = {}
    with fleet.up():
        open_alerts = fleet.count("alerts_alert WHERE closed_at IS NULL")
        if "polling" in parts:
            with stage("Quotaboard: polling"):
                found |= _polling(fleet, minutes)
        if "pages" in parts:
            with stage("Quotaboard: pages"):
                found |= _pages(fleet)
            found |= figures.memory_figures(pss_megabytes(fleet.processes()))
    return found, open_alerts


def _polling(fleet, minutes):
    fleet.vendor.wait_for_a_round()
    wait_until(lambda: not fleet.count("alerts_delivery WHERE status = 'pending'"), "the outbox")
    watched = watch_polling(fleet.vendor, fleet.slack, fleet.accounts, fleet.processes, minutes)
    return figures.polling_figures(*watched)


def _pages(fleet):
    def fetch(paths):
        for path in paths:
            fleet.get(path)

    last_page = math.ceil(len(fleet.accounts) / OVERVIEW_PAGE)
    requests = {
        figures.OVERVIEW: ["/"],
        figures.EVERY_OVERVIEW: [f"/?page={number}" for number in range(1, last_page + 1)],
        figures.EVERY_STATUS: ["/api/v1/accounts?limit=1000"],
        figures.MONTHS: ["/api/v1/history/months?limit=100&months=12"],
        figures.STATUS: ["/api/v1/accounts?limit=100"],
    }
    return {
        row: milliseconds(median_seconds(partial(fetch, paths))) for row, paths in requests.items()
    }
