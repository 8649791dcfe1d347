"""The work that goes on throughout. Each function runs on a thread until `stop` is set."""

import time
from datetime import UTC, datetime
from functools import partial

from benchmarks.soak.witnesses import announcements
from benchmarks.soak.world import within

CALLS_A_REPORT = 10
SECONDS_A_CROSSING = 2.5
PATIENCE_SECONDS = 120


def cross_levels(world, random, stop):
    """A quota moves on once some channel has told of its last level, so that none is skipped."""
    ladders = {
        (customer.name, quota): [810, 960, 1040 if customer.overage else 1000]
        for customer in world.vendor.customers.values()
        for quota in ("search", "answers")
    }
    while not stop.wait(random.uniform(0, 2 * SECONDS_A_CROSSING)):
        told = set().union(*map(announcements, world.channels.values()))
        waiting = {crossing[:2] for crossing in world.crossings if crossing not in told}
        if free := [meter for meter, steps in ladders.items() if steps and meter not in waiting]:
            name, quota = random.choice(free)
            used = world.vendor.customers[name].used[quota] = ladders[name, quota].pop(0)
            world.crossings.append((name, quota, used))


def call_and_report(world, random, stop):
    """An application: it reports until it is acknowledged, and now and then once more."""
    customers = list(world.vendor.customers.values())
    while not stop.wait(0.5):
        events = [_call(world, random.choice(customers), random) for _ in range(CALLS_A_REPORT)]
        for _ in range(2 if random.random() < 0.1 else 1):
            within(PATIENCE_SECONDS, partial(_report, world, events), step=0.5)


def _call(world, customer, random):
    document = "missing" if random.random() < 0.05 else "1"
    response = world.http.get(
        f"{world.vendor.url}/v1/documents/main/{document}",
        headers={"Authorization": f"Bearer {customer.key}"},
    )
    world.reported.append(event_id := f"call-{len(world.reported)}")
    return {
        "id": event_id,
        "time": datetime.now(UTC).isoformat(),
        "account": customer.name,
        "application": "soak",
        "operation": "document",
        "status": response.status_code,
        "code": None if response.is_success else response.json()["detail"]["code"],
    }


def _report(world, events):
    response = world.ask("POST", "/api/v1/events", "ingest", json={"events": events})
    if accepted := response is not None and response.is_success:
        world.acknowledged.update({event["id"]: time.monotonic() for event in events})
    return accepted
