"""The stand-ins, with a record of each exchange. All times are `time.monotonic()`."""

import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web

from dashboard.demo.standin.server import StandIn
from tests.standins.services import Slack

# As in "soak-07 · Search: 810 of 1,000 (81%)".
STANDING = re.compile(r"(soak-\d+) · (Search|Answers): ([\d,]+) of 1,000 \(\d+%\)(?!, forecast)")


@dataclass
class Exchange:
    asked: float
    answered: float = math.inf
    retry_after: float = 0


class WatchedVendor(StandIn):
    def __init__(self):
        super().__init__(latency=0.05)
        self.exchanges = defaultdict(list)  # polls, by account
        self.app.middlewares.append(self._watch)

    def last_polls(self):
        return [each[-1].asked for each in list(self.exchanges.values()) if each]

    @web.middleware
    async def _watch(self, request, handler):
        if request.path != "/v1/usage":
            return await handler(request)
        exchange = Exchange(time.monotonic())
        self.exchanges[self._by_key[self._key(request)].name].append(exchange)
        response = await handler(request)
        exchange.answered = time.monotonic()
        exchange.retry_after = float(response.headers.get("Retry-After", 0))
        return response


class WatchedSlack(Slack):
    """`trap`, if set, is called once with the next post, after judging it and before answering."""

    def __init__(self):
        self.exchanges, self.trap = [], None
        super().__init__()

    def _receive(self, post):
        trap, self.trap = self.trap, None
        exchange = Exchange(post.at)
        self.exchanges.append(exchange)
        step = super()._receive(post)
        if trap:
            trap(post)
        exchange.answered = time.monotonic()
        exchange.retry_after = float(getattr(step, "headers", {}).get("Retry-After", 0))
        return step


def announcements(channel):
    """When the channel accepted each (account, quota, used)."""
    heard = defaultdict(list)
    for message in list(channel.messages):
        text = str(message.json) if hasattr(message, "json") else message.text
        for crossing in crossings_in(text):
            heard[crossing].append(message.at)
    return dict(heard)


def crossings_in(text):
    return {
        (account, quota.lower(), int(used.replace(",", "")))
        for account, quota, used in STANDING.findall(text)
    }
