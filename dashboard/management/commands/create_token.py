from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from accounts.models import Token
from dashboard.core.refusal import Refusal

LONGEST_NAME = 100


class Command(BaseCommand):
    help = "Make a token to read the API or to report calls. It is printed only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="who or what will use it")
        parser.add_argument("--scope", choices=Token.Scope.values, required=True)

    def handle(self, *args: Any, name: str, scope: str, **options: Any) -> None:
        name = name.strip()
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            raise Refusal(f"A token's name is one line of 1 to {LONGEST_NAME} characters.")
        self.stdout.write(Token(name=name, scope=scope).issue())
