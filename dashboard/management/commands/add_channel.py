from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand

from accounts.lookup import account_named
from accounts.models import Account
from dashboard.alerts import destinations, outbox
from dashboard.alerts.channels import KINDS
from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal
from dashboard.core.states import SEVERITIES, State


class Command(BaseCommand):
    help = "Add somewhere for alerts to go. With no routing given it gets every alert."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", metavar="KIND", help=", ".join(KINDS))
        parser.add_argument("target", metavar="TARGET", help="a URL, an address or a routing key")
        parser.add_argument("--name", default="")
        parser.add_argument("--team", action="append", default=[], help="may be repeated")
        parser.add_argument("--account", action="append", default=[], help="may be repeated")
        parser.add_argument(
            "--severity",
            choices=[severity.word for severity in SEVERITIES],
            default=State.WARNING.word,
            help="the mildest that it hears of",
        )
        parser.add_argument("--report", action="store_true", help="also send the monthly report")
        parser.add_argument("--test", action="store_true", help="send a test message now")

    def handle(self, *args: Any, **options: Any) -> None:
        if not all(text.isprintable() for text in (options["name"], *options["team"])):
            raise Refusal("A name or a team must be printable text on one line.")
        channel = Channel(
            kind=options["kind"].lower(),
            name=options["name"],
            teams=options["team"],
            account_ids=[account_named(name).pk for name in options["account"]],
            min_severity=State[options["severity"].upper()],
            wants_report=options["report"],
        )
        secret = destinations.aim(channel, options["target"])
        if channel.wants_report and KINDS[channel.kind].tracks_incidents:
            raise Refusal(f"{KINDS[channel.kind].label} takes alerts only, so leave out --report.")
        if twin := destinations.twin_of(channel):
            channel = twin
            self.stdout.write(f"{channel} is there already, and was left as it is.")
        else:
            _save(channel)
            self.stdout.write(f"Added {channel}.")
            if secret:
                self.stdout.write(f"Signing secret, shown only now: {secret}")
        for team in channel.teams:
            if not Account.objects.filter(team=team).exists():
                self.stderr.write(f"No account is in the team {team!r} yet. Letter case counts.")
        if channel.kind == "email" and not settings.EMAIL_CONFIGURED:
            self.stderr.write("Mail is sent only where QUOTABOARD_EMAIL_URL is set.")
        if options["test"]:
            outbox.send_test(channel)
            self.stdout.write("The test message was accepted.")


def _save(channel: Channel) -> None:
    try:
        channel.clean_fields()
    except ValidationError as error:
        field, [cause, *_] = next(iter(error.message_dict.items()))
        raise Refusal(f"{field}: {cause}") from None
    channel.save()
