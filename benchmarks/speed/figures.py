"""The table's rows, with their targets. Each contender returns {row: text}."""

import statistics

from benchmarks.rig.meters import breakdown

MEDIAN = "Vendor's response to the Slack POST, median"
WORST = "The same, slowest (the target is for p99)"
CPU = "CPU-s per 1,000 polls, all processes"
CPU_BY_PROCESS = "CPU-s by process"
MEMORY = "Memory, PSS"
MEMORY_BY_PROCESS = "MB by process"
OVERVIEW = "Overview of 100 accounts"
EVERY_OVERVIEW = "The same for all accounts"
EVERY_STATUS = "Status API, 1,000 accounts (no sparklines)"
MONTHS = "Twelve monthly totals, 100 accounts"
STATUS = "Status API, 100 accounts"

TARGETS = {
    MEDIAN: "0.18 s",
    WORST: "1 s",
    CPU: "1.5",
    CPU_BY_PROCESS: "",
    MEMORY: "350 MB",
    MEMORY_BY_PROCESS: "",
    OVERVIEW: "55 ms",
    EVERY_OVERVIEW: "380 ms",
    EVERY_STATUS: "380 ms",
    MONTHS: "100 ms",
    STATUS: "30 ms",
}


def polling_figures(delays, cpu):
    return {
        MEDIAN: f"{statistics.median(delays):.3f} s",
        WORST: f"{max(delays):.3f} s, of {len(delays)}",
        CPU: f"{cpu.total():.2f}",
        CPU_BY_PROCESS: breakdown(cpu, 2),
    }


def memory_figures(pss):
    return {MEMORY: f"{pss.total():.0f} MB", MEMORY_BY_PROCESS: breakdown(pss, 0)}
