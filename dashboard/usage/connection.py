"""Sending a stored key to its provider, for a poll or for a test."""

from django.db.models import Value
from django.db.models.functions import Greatest
from django.utils import timezone

from accounts import crypto
from accounts.models import ApiKey, Provider
from dashboard import vendor
from dashboard.core import wording
from dashboard.core.failures import Failure, Remedy
from dashboard.core.refusal import Refusal
from dashboard.core.schedule import embargo
from dashboard.usage import schedule, sql
from dashboard.usage.models import AccountState


def request_for(provider: Provider, key: ApiKey) -> vendor.Request:
    """The one place where a key is decrypted."""
    if not key.encrypted_secret:
        raise Refusal("This key is listed without its secret, so it cannot be sent.")
    if key.origin != provider.origin:
        raise Refusal("The provider's address has changed. Enter this key again to use it there.")
    secret = crypto.decrypt(key.encrypted_secret)
    return vendor.Request(
        provider.usage_url, secret, provider.auth_style, provider.auth_name, provider.auth_prefix
    )


def probe(key: ApiKey) -> vendor.Response | Failure:
    """Try one key now, even a parked one, and remember what that shows. Stores no reading.

    Raises a Refusal, and sends nothing, while the vendor has asked the account to wait.
    """
    request = request_for(key.account.provider, key)
    schedule.enrol(timezone.now())
    state = AccountState.objects.filter(pk=key.account_id)
    until = state.values_list("not_before", flat=True).first()
    if until and until > timezone.now():
        wait_left = wording.duration(until - timezone.now())
        raise Refusal(f"The vendor asked us to wait. Try again in {wait_left}.")
    sql.release_connection()
    outcome = vendor.fetch(request)
    now, this_key = timezone.now(), ApiKey.objects.filter(pk=key.pk)
    if isinstance(outcome, vendor.Response):
        this_key.unpark()
        this_key.update(verified_at=now)
        state.update(halted_request="")
    elif outcome.remedy is Remedy.PARK:
        this_key.park(outcome.code)
    elif wait := embargo(outcome):
        state.update(not_before=Greatest("not_before", Value(now + wait)))
    key.refresh_from_db()
    return outcome
