"""Time, CPU and memory, and how they are printed."""

import statistics
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil

MB = 2**20


def median_seconds(action, most=31, budget=2.0):
    """After one call to warm up. Slow actions are repeated less, but three times at least."""
    action()
    times = []
    while len(times) < 3 or (len(times) < most and sum(times) < budget):
        times.append(seconds_for(action))
    return statistics.median(times)


def seconds_for(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def wait_until(condition, what, seconds=300):
    """Looks once a second, so that waiting costs the measured processes nothing."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(1)


def cpu_seconds(processes):
    """By role, from (role, process) pairs. A child that has exited counts under its parent."""
    return _by_role(processes, lambda process: sum(process.cpu_times()[:4]))


def pss_megabytes(processes):
    return _by_role(processes, lambda process: process.memory_full_info().pss / MB)


def _by_role(processes, read):
    totals = Counter()
    for role, process in processes:
        with suppress(psutil.NoSuchProcess):
            totals[role] += read(process)
    return totals


class CpuMeter:
    """CPU-seconds for each 1,000 polls that the vendor has really answered since it was made."""

    def __init__(self, vendor, processes):
        self._vendor, self._processes = vendor, processes
        self._polls, self._cpu = self._read()

    def per_thousand_polls(self):
        polls, cpu = self._read()
        thousands = (polls - self._polls) / 1000
        return Counter({role: (cpu[role] - self._cpu[role]) / thousands for role in cpu})

    def _read(self):
        return sum(self._vendor.polls().values()), cpu_seconds(self._processes())


def milliseconds(seconds):
    return f"{seconds * 1000:,.0f} ms"


def breakdown(by_role, digits):
    return ", ".join(f"{role} {value:.{digits}f}" for role, value in by_role.most_common())


def print_table(header, rows):
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)


@contextmanager
def stage(name):
    """Progress goes to standard error, so that standard output is Markdown alone."""
    print(f"{name}...", file=sys.stderr)
    start = time.monotonic()
    yield
    print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)
