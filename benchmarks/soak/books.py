"""The product's books against the stand-ins'. A check gives what it covered, and its breaches."""

import time
from collections import Counter, defaultdict
from decimal import Decimal
from itertools import pairwise
from statistics import median

from benchmarks.soak.witnesses import announcements, crossings_in

# A worker killed this soon after an exchange may not have recorded it.
RECORDING_SECONDS = 3
MEMORY_GROWTH_MB = 15
OVERTAKEN = """
    SELECT kind, earlier.notice::json ->> 'title' FROM alerts_delivery earlier
    JOIN alerts_delivery later USING (alert_id, channel_id, message_id)
    JOIN alerts_channel channel ON channel.id = channel_id
    WHERE later.revision > earlier.revision AND later.status = 'sent'"""


def events(world):
    stored = Counter(id for (id,) in world.install.query("SELECT event_id FROM calls_call"))
    breaches = [f"{id} stored {stored[id]} times" for id in world.reported if stored[id] != 1]
    return f"{len(world.acknowledged):,} of {len(world.reported):,} acknowledged", breaches


def totals(world):
    compared = [*_readings(world), *_rollups(world), *_tallies(world)]
    wrong = [f"{what}: {ours}, not {theirs}" for what, ours, theirs in compared if ours != theirs]
    return f"{len(compared):,} figures", wrong


def crossings(world):
    breaches, overtaken = [], _overtaken(world)
    for name, channel in world.channels.items():
        heard = announcements(channel)
        told = heard.keys() | overtaken[name.lower().replace("-", "")]
        breaches += [f"{name} missed {each}" for each in world.crossings if each not in told]
        breaches += [f"{name} was told of {each}" for each in heard if each not in world.crossings]
    return f"{len(world.crossings)} on each of {len(world.channels)} channels", breaches


def duplicates(world):
    excused, breaches = set(), []
    for name, channel in world.channels.items():
        for crossing, times in announcements(channel).items():
            for sent in times[:-1]:
                if _killed_after(world, sent) or sent in world.answered_late:
                    excused.add(sent)
                else:
                    breaches.append(f"{name} heard {crossing} again")
    sent = sum(len(channel.messages) for channel in world.channels.values())
    return f"{sent} messages; {len(excused)} repeated after a kill or a time-out", breaches


def retry_after(world):
    peers = {**world.vendor.exchanges, "Slack": world.channels["Slack"].exchanges}
    asked, excused, breaches = Counter(), 0, []
    for name, exchanges in peers.items():
        for first, second in pairwise(exchanges):
            asked[name == "Slack"] += bool(first.retry_after)
            if first.retry_after and (gap := second.asked - first.answered) < first.retry_after:
                if _killed_after(world, first.answered):
                    excused += 1
                else:
                    breaches.append(f"{name} asked for {first.retry_after} s and got {gap:.1f}")
    covered = f"{asked[False]} from the vendor, {asked[True]} from Slack; {excused} lost to a kill"
    return covered, breaches


def memory(world):
    """Of each process that lived through the last part, from its first third to its last."""
    third = max(len(world.memory) // 3, 1)
    early, late = world.memory[:third], world.memory[-third:]
    growth = {
        pid: (median(each[pid] for each in late) - median(each[pid] for each in early)) / 2**20
        for pid in set.intersection(*map(set, world.memory))
    }
    breaches = [
        f"pid {pid} grew {mb:.0f} MB" for pid, mb in growth.items() if mb > MEMORY_GROWTH_MB
    ]
    breaches += [f"{r} did not last" for r in ("worker", "web") if world.up.pid(r) not in growth]
    return f"{len(growth)} processes; the most grew {max(growth.values()):.1f} MB", breaches


def recovery(world):
    breaches = [f"stuck after {fault}" for fault, took in world.recoveries if took is None]
    health = world.ask("GET", "/healthz")
    if health is None or not health.is_success:
        breaches.append("/healthz fails")
    if min(world.vendor.last_polls()) < time.monotonic() - 10:
        breaches.append("some account is not being polled")
    leftovers = {
        "undelivered notices": "alerts_delivery WHERE status <> 'sent'",
        "failing channels": "alerts_channel WHERE broken OR failures > 0",
        "failing accounts": "usage_accountstate WHERE failures > 0",
    }
    for what, rows in leftovers.items():
        [(count,)] = world.install.query(f"SELECT count(*) FROM {rows}")
        breaches += [f"{count} {what}"] if count else []
    slowest = max((took or 0 for _, took in world.recoveries), default=0)
    return f"{len(world.recoveries)} times; the slowest in {slowest:.0f} s", breaches


CHECKS = {
    "No event lost or doubled": events,
    "No wrong total": totals,
    "Every crossing announced": crossings,
    "No needless duplicate": duplicates,
    "No Retry-After broken": retry_after,
    "Flat memory": memory,
    "Recovery with no help": recovery,
}


def _overtaken(world):
    """By kind of channel: levels that went in one message with a worse one, which alone shows."""
    found = defaultdict(set)
    for kind, title in world.install.query(OVERTAKEN):
        found[kind] |= crossings_in(title)
    return found


def _killed_after(world, moment):
    return any(-0.5 < kill - moment < RECORDING_SECONDS for kill in world.worker_kills)


def _readings(world):
    shown = {each["name"]: each for each in world.ask("GET", "/api/v1/accounts").json()["accounts"]}
    for name, customer in world.vendor.customers.items():
        used = {quota: meter["used"] for quota, meter in shown[name]["quotas"].items()}
        for quota, theirs in customer.used.items():
            yield f"{name} {quota}", used.get(quota), theirs
        if customer.overage:
            spend = shown[name]["overage"]["spend"]
            yield f"{name} spend", spend and Decimal(spend), customer.spend


def _rollups(world):
    for table in ("usage_day", "usage_month"):
        rows = world.install.query(
            f"SELECT name, meter, used FROM {table} JOIN accounts_account ON id = account_id"
            " ORDER BY last_at"
        )
        latest = {(name, meter): used for name, meter, used in rows}
        for name, customer in world.vendor.customers.items():
            for quota, theirs in customer.used.items():
                yield f"{name} {quota} in {table}", latest.get((name, quota)), theirs


def _tallies(world):
    for table in ("calls_hourtally", "calls_daytally", "calls_monthtally"):
        rows = world.install.query(
            f"SELECT name, sum(calls), sum(units), sum(calls) FILTER (WHERE code <> '')"
            f" FROM {table} JOIN accounts_account ON id = account_id GROUP BY name"
        )
        sums = {name: [int(each or 0) for each in figures] for name, *figures in rows}
        for name, customer in world.vendor.customers.items():
            served = customer.tally.total(), customer.used["documents"]
            theirs = (*served, sum(customer.errors.values()))
            ours = sums.get(name, (0, 0, 0))
            for what, *pair in zip(("calls", "units", "errors"), ours, theirs, strict=True):
                yield f"{name} {what} in {table}", *pair
