from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from accounts import audit, signin
from accounts.models import Role, User
from dashboard.core.refusal import Refusal


class Command(BaseCommand):
    help = "Print a one-time link for choosing a new password, or for creating the first admin."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", help="default: the earliest admin")

    def handle(self, *args: Any, username: str | None, **options: Any) -> None:
        if not username and (link := signin.first_admin_link()):
            self.stdout.write(link)
            return
        active = User.objects.filter(is_active=True).order_by("pk")
        wanted = (
            active.filter(username__iexact=username) if username else active.filter(role=Role.ADMIN)
        )
        if not ((username or "").isprintable() and (user := wanted.first())):
            raise Refusal(f"There is no active user named {username!r}.")
        audit.record([user], "update", note="Issued a sign-in link")
        self.stdout.write(signin.link_for(user))
