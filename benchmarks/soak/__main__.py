"""Runs Quotaboard under faults, checks its books, and exits 1 on any breach."""

import argparse
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import psutil

from benchmarks.soak import books, faults, load
from benchmarks.soak.world import set_up, within
from dashboard.core.periods import month_of

QUIET_SECONDS = 150
BREACHES_SHOWN = 4


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    now = datetime.now(UTC)
    if now + timedelta(minutes=options.minutes + 10) not in month_of(now):
        sys.exit("The vendor's counters would reset during the run. Start it next month.")
    folder = Path(tempfile.mkdtemp(prefix="quotaboard-soak-"))
    print(f"Seed {options.seed}, {options.minutes:g} minutes, in {folder}", file=sys.stderr)
    with set_up(folder) as world:
        storm(world, options.seed, 60 * options.minutes)
        calm(world)
        sound = report(world)
    if not sound:
        sys.exit(f"The home and the log are kept in {folder}.")
    shutil.rmtree(folder)


def storm(world, seed, seconds):
    """Restarts come in the first half, so that a leak has the second in which to show."""
    start, random = time.monotonic(), Random(seed)
    stop = threading.Event()
    background = [load.cross_levels, load.call_and_report]
    background += [faults.trouble_the_vendor, faults.trouble_the_channels]
    with ThreadPoolExecutor(len(background) + 1) as threads:
        try:
            jobs = [threads.submit(job, world, Random(random.random()), stop) for job in background]
            inflict_until(start + seconds / 2, world, faults.RESTARTING, Random(random.random()))
            jobs.append(threads.submit(sample_memory, world, stop))
            inflict_until(start + seconds, world, faults.SPARING, Random(random.random()))
        finally:
            stop.set()
    for job in jobs:
        job.result()


def inflict_until(end, world, menu, random):
    """Every fault has its turn before any has a second."""
    while True:
        for fault in random.sample(menu, len(menu)):
            time.sleep(random.uniform(3, 9))
            if time.monotonic() > end:
                return
            print(f"{datetime.now(UTC):%H:%M:%S} {fault.__name__}", file=sys.stderr)
            faults.inflict(world, fault)


def sample_memory(world, stop):
    while not world.memory or not stop.wait(5):
        sample = {}
        for process in world.install.processes():
            with suppress(psutil.NoSuchProcess):
                sample[process.pid] = process.memory_info().rss
        world.memory.append(sample)


def calm(world):
    """The stand-ins behave again. Nothing is done to the product."""
    for each in (*world.vendor.customers.values(), *world.channels.values()):
        each.recover()

    def settled():
        return not any(check(world)[1] for check in (books.recovery, books.crossings, books.totals))

    time.sleep(10)
    within(QUIET_SECONDS, settled, step=3)


def report(world):
    polls = sum(customer.polls for customer in world.vendor.customers.values())
    counts = sorted(Counter(name.replace("_", " ") for name in world.faults).items())
    print(f"{polls:,} polls. Faults: {', '.join(f'{name} ×{n}' for name, n in counts)}.\n")
    sound = True
    for promise, check in books.CHECKS.items():
        covered, breaches = check(world)
        print(f"{promise:26} {f'{len(breaches)} BREACHED' if breaches else 'held':14} {covered}")
        for breach in breaches[:BREACHES_SHOWN]:
            print(f"    {breach}")
        sound &= not breaches
    return sound


if __name__ == "__main__":
    main()
