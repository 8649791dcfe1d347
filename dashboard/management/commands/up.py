from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from dashboard.runtime.serving import ROLES, serve


class Command(BaseCommand):
    help = "Run the database, web server, worker and scheduler in the foreground."
    needs_database = False  # it claims the home and the port first

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument(
            "--role", action="append", choices=ROLES, help="run only this part; may be repeated"
        )

    def handle(self, *, host: str, port: int, role: list[str] | None, **_: Any) -> None:
        serve(host, port, roles=role or ROLES)
