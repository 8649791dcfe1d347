from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from dashboard.demo import homes
from dashboard.runtime.relaunch import relaunch_in


class Command(BaseCommand):
    help = "Run with made-up accounts and a stand-in vendor, in a throw-away home."
    needs_database = False  # not the real home's

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")

    def handle(self, *, port: int, **_: Any) -> None:
        home = homes.own_home()
        if home != settings.HOME:
            homes.remove_abandoned()
            # Hourly detail for this month and the last is enough, and quicker to make up.
            relaunch_in(home, POLL_SECONDS="10", HISTORY_DAYS="62")

        # Slow to import, and of no use before the relaunch.
        from dashboard.demo.show import Show
        from dashboard.runtime.serving import serve

        show = Show()
        try:
            # Loopback only, since whoever reaches it may enter as its admin.
            serve(
                "127.0.0.1",
                port,
                prepare=show.prepare,
                invitation=show.invitation,
                extra={"vendor": show.run},
            )
        finally:
            homes.remove(home)
