"""Whether every account is polled each minute, and at what cost."""

import time

from benchmarks.rig.meters import CpuMeter, breakdown, pss_megabytes

MINUTE, LOOK_EVERY = 60, 2
LAG = "SELECT extract(epoch FROM now() - min(due_at))::float FROM usage_accountstate"


def measure(fleet, minutes):
    fleet.vendor.wait_for_a_round()
    found, lags, meter = {}, [0], CpuMeter(fleet.vendor, fleet.processes)
    start, before = time.monotonic(), fleet.vendor.polls()
    with fleet.install.database() as database:
        for minute in range(1, minutes + 1):
            while (left := start + minute * MINUTE - time.monotonic()) > 0:
                lags += database.execute(LAG).fetchone()
                time.sleep(min(left, LOOK_EVERY))
            after = fleet.vendor.polls()
            polled = sum(after[name] > before[name] for name in after)
            found[f"Accounts polled in minute {minute}"] = f"{polled / len(after):.1%}"
            before = after
    cpu, pss = meter.per_thousand_polls(), pss_megabytes(fleet.processes())
    return found | {
        "Worst lag, from due to stored": f"{max(lags):.1f} s",
        "CPU-s per 1,000 polls": f"{cpu.total():.2f} ({breakdown(cpu, 2)})",
        "Memory, PSS": f"{pss.total():.0f} MB ({breakdown(pss, 0)})",
    }
