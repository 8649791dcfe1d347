"""Making a seeded home look as if it had run until now. It runs inside the install's `shell`."""

import io
from datetime import timedelta
from secrets import token_hex

from django.conf import settings
from django.contrib import admin
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import Account, ApiKey, Provider, Role, User
from dashboard.alerts import destinations
from dashboard.alerts.models import Alert, Channel
from dashboard.core.periods import month_of
from dashboard.core.readings import OVERAGE
from dashboard.core.schedule import next_poll
from dashboard.usage.habits import RELEARN_AFTER
from dashboard.usage.models import Month

# About as long as `up` takes to start polling.
START_UP = timedelta(seconds=5)
POLLS = """
    UPDATE usage_accountstate SET due_at = slot.at, observed_at = now(), leased_until = NULL
    FROM unnest(%s::bigint[], %s::timestamptz[]) AS slot (id, at) WHERE account_id = slot.id"""
LESSONS = "UPDATE usage_habit SET learned_at = now() - random() * %s"


def resume(vendor_url, slack_url):
    """Returns this month's counters, a way in, and what the pages' addresses need."""
    Provider.objects.update(usage_url=f"{vendor_url}/v1/usage")
    channel = Channel.objects.get()
    destinations.aim(channel, slack_url)
    channel.save()
    _spread_work()
    admin.autodiscover()
    account = Account.objects.earliest("pk")
    return {
        "used": _counters(),
        "cookie": _session_cookie(),
        "token": _read_token(),
        "admin_lists": [
            reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
            for model in admin.site._registry
        ],
        "examples": {
            "name": account.name,
            "account": account.pk,
            "provider": account.provider_id,
            "key": ApiKey.objects.get(account=account).pk,
            "alert": Alert.objects.earliest("pk").pk,
            "channel": channel.pk,
        },
    }


def _spread_work():
    """Polls over the minute and relearning over the hour, as they are in a steady state."""
    start = timezone.now() + START_UP
    ids = list(Account.objects.values_list("pk", flat=True))
    slots = [next_poll(pk, start, settings.POLL_SECONDS, month_of(start)) for pk in ids]
    with connection.cursor() as cursor:
        cursor.execute(POLLS, [ids, slots])
        cursor.execute(LESSONS, [RELEARN_AFTER])


def _counters():
    months = Month.objects.filter(period_start=month_of(timezone.now()).start)
    counters = {}
    for name, meter, used in months.values_list("account__name", "meter", "used"):
        if meter != OVERAGE:
            counters.setdefault(name, {})[meter] = int(used)
    return counters


def _session_cookie():
    user, _ = User.objects.get_or_create(username="benchmark", defaults={"role": Role.ADMIN})
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    name = settings.SESSION_COOKIE_NAME
    return {"name": name, "value": client.cookies[name].value}


def _read_token():
    printed = io.StringIO()
    call_command("create_token", f"benchmark-{token_hex(4)}", scope="read", stdout=printed)
    return printed.getvalue().strip()
