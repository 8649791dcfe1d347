"""Pushing accounts over 80%, and timing from the vendor's response to the POST to Slack."""

import random
import time
from dataclasses import dataclass

from benchmarks.rig.meters import CpuMeter, wait_until

MINUTE = 60
SURVEYED = 200
# Crossings are planned this far apart. Two that still come within Slack's pace are left out.
PLANNED_GAP, SLACK_PACE = 2.5, 1.2
LONGEST_DELAY = 180


@dataclass
class Crossing:
    name: str
    made_at: float
    answered_at: float | None = None


def watch_polling(vendor, slack, accounts, processes, minutes):
    """The delays in seconds, and the CPU by role for 1,000 polls. Call it after a whole round."""
    calm = [each for each in accounts if _is_calm(each)]
    surveyed = random.sample(calm, min(len(calm), SURVEYED))
    places = {each["name"]: vendor.answered_at(each["name"])[-1] % MINUTE for each in surveyed}
    limits = {each["name"]: each["limits"]["search"] for each in surveyed}
    meter, start, crossings = CpuMeter(vendor, processes), time.monotonic(), []
    for minute in range(1, minutes + 1):
        for name in _spaced(places):
            del places[name]
            vendor.set_used(name, search=int(limits[name] * 0.85))
            crossings.append(Crossing(name, time.time()))
        time.sleep(max(start + minute * MINUTE - time.monotonic(), 0))
    cpu = meter.per_thousand_polls()
    return _delays(crossings, vendor, slack), cpu


def _is_calm(account):
    """Below every level, so that a message with its name can only be about the crossing."""
    used, limits = account["used"], account["limits"]
    return all(used.get(quota, 0) < 0.75 * limit for quota, limit in limits.items() if limit)


def _spaced(places):
    chosen = {}
    for name, place in places.items():
        gaps = (abs(place - other) for other in chosen.values())
        if all(PLANNED_GAP <= gap <= MINUTE - PLANNED_GAP for gap in gaps):
            chosen[name] = place
    return chosen


def _delays(crossings, vendor, slack):
    # The stand-in for Slack keeps monotonic time.
    offset = time.time() - time.monotonic()

    def posted_at(crossing):
        posts = (post.at + offset for post in slack.messages if crossing.name in post.text)
        return next((at for at in posts if at > crossing.answered_at), None)

    def all_announced():
        for each in crossings:
            if each.answered_at is None:
                later = (at for at in vendor.answered_at(each.name) if at > each.made_at)
                each.answered_at = next(later, None)
        return all(each.answered_at and posted_at(each) for each in crossings)

    wait_until(all_announced, "every crossing to be announced", LONGEST_DELAY)
    return [
        posted_at(each) - each.answered_at
        for each in crossings
        if sum(abs(each.answered_at - other.answered_at) < SLACK_PACE for other in crossings) == 1
    ]
