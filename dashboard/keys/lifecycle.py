"""Moving keys between their states. Nothing here changes a key at the vendor."""

from django.db import transaction
from django.db.models import Case, Exists, F, Max, Min, OuterRef, Q, Value, When
from django.utils import timezone

from accounts import audit
from accounts.models import Account, ApiKey
from accounts.models.key import ApiKeyQuerySet, first_verification
from dashboard.usage import schedule
from dashboard.usage.models import AccountState

Status = ApiKey.Status


def last_position(account: Account) -> int:
    """For a new key, which polling tries after the others."""
    last: int | None = account.keys.aggregate(last=Max("position"))["last"]
    return 0 if last is None else last + 1


@transaction.atomic
def poll_with(key: ApiKey) -> None:
    key.position = key.account.keys.aggregate(first=Min("position"))["first"] - 1
    key.save(update_fields=["position"])
    schedule.poll_soon([key.account_id], timezone.now())


@transaction.atomic
def hand_over(keys: ApiKeyQuerySet, owner: str) -> int:
    return _audited(keys, f"Owner changed to {owner}").update(owner=owner)


@transaction.atomic
def retire(keys: ApiKeyQuerySet) -> int:
    """Stop polling with these keys. Each is still checked daily, until it is seen revoked."""
    retiring = _audited(keys.filter(status__in=(Status.ACTIVE, Status.REJECTED)), "Retired")
    count = retiring.update(
        status=Status.RETIRED,
        retired_at=timezone.now(),
        # A parked key is not sent again unasked.
        verify_at=Case(When(rejection="", then=F("verify_at")), default=None),
    )
    confirm_revoked(retiring.filter(rejection__in=ApiKey.DEAD))
    return count


@transaction.atomic
def reinstate(keys: ApiKeyQuerySet) -> None:
    returning = _audited(keys.filter(status=Status.RETIRED), "Put back in service")
    returning.update(
        status=Case(When(rejection="", then=Value(Status.ACTIVE)), default=Value(Status.REJECTED)),
        retired_at=None,
        verify_at=first_verification(),
    )
    schedule.poll_soon(returning.values_list("account_id", flat=True), timezone.now())


@transaction.atomic
def confirm_revoked(refused: ApiKeyQuerySet) -> None:
    """Of keys that drew a 401, close the retired ones and erase their secrets.

    Not where no key has ever worked: there a 401 may only mean that keys are sent the wrong way.
    """
    read = AccountState.objects.filter(account__provider=OuterRef("account__provider"))
    telling = Q(verified_at__isnull=False) | Exists(read.exclude(observed_at=None))
    revoked = _audited(refused.filter(telling, status=Status.RETIRED), "Confirmed revoked")
    revoked.update(
        status=Status.REVOKED,
        rejected_at=timezone.now(),
        encrypted_secret="",
        verify_at=None,
        verify_error="",
    )


def _audited(keys: ApiKeyQuerySet, note: str) -> ApiKeyQuerySet:
    """Lock these keys and record their change. The result names the same rows after it."""
    locked = keys.order_by("pk").select_for_update(no_key=True, of=["self"])
    changing = list(locked.only("label", "last_four"))
    audit.record(changing, "update", note)
    return ApiKey.objects.filter(pk__in=[key.pk for key in changing])
