"""Pointing a channel at a target, for the command and the page alike."""

from accounts import crypto
from dashboard.alerts.channels import KINDS
from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal


def aim(channel: Channel, target: str) -> str:
    """Set the target, unsaved. Returns the signing secret if one was made, to be shown once."""
    if channel.kind not in KINDS:
        raise Refusal(f"The kind of channel must be one of: {', '.join(KINDS)}.")
    kind = KINDS[channel.kind]
    target = kind.check(target)
    channel.set_target(target)
    channel.name = channel.name or f"{kind.label} ({kind.hint(target)})"
    channel.not_before = None
    secret = "" if channel.encrypted_secret else kind.new_secret()
    if secret:
        channel.encrypted_secret = crypto.encrypt(secret)
    return secret


def twin_of(channel: Channel) -> Channel | None:
    """Another channel with the same target."""
    return Channel.objects.filter(fingerprint=channel.fingerprint).exclude(pk=channel.pk).first()
