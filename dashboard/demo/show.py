"""The running demo: a vendor, channels that take anything, and accounts that go on working."""

import logging
import time

from aiohttp import web
from django.conf import settings
from django.utils import timezone

from accounts.models import Role, User
from dashboard.core.periods import Period
from dashboard.demo import seeding
from dashboard.demo.actor import Actor
from dashboard.demo.standin.server import StandIn
from dashboard.usage import pulse

logger = logging.getLogger(__name__)

STEP_SECONDS = 5


class Show:
    def __init__(self) -> None:
        self.vendor = StandIn()
        self.vendor.app.router.add_post("/hooks/{name}", _accept)
        self.actors: list[Actor] = []

    def prepare(self) -> None:
        logger.info("Making up a year of history.")
        self.actors = seeding.seed(self.vendor, timezone.now())
        User.objects.create_user("demo", role=Role.ADMIN)
        pulse.beat(timezone.now())  # or the first page would call the scheduler late

    def invitation(self) -> str:
        return f"Enter the demo, with no password, at {settings.SITE_URL}/auth/demo/"

    def run(self) -> None:
        with self.vendor:
            while True:
                start = timezone.now()
                time.sleep(STEP_SECONDS)
                step = Period(start, timezone.now())
                for actor in self.actors:
                    actor.play_live(step)
                seeding.report_calls(self.actors, step.end)


async def _accept(request: web.Request) -> web.Response:
    return web.Response(text="ok")
