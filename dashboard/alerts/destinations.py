"""Pointing a channel at a target, for the command and the page alike."""

from contextlib import suppress

from accounts import crypto
from dashboard.alerts.channels import KINDS, Kind
from dashboard.alerts.channels.digest import clip
from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal


def aim(channel: Channel, target: str) -> str:
    """Set the target, unsaved. Returns the signing secret if one was made, to be shown once."""
    if channel.kind not in KINDS:
        raise Refusal(f"The kind of channel must be one of: {', '.join(KINDS)}.")
    kind = KINDS[channel.kind]
    target = kind.check(target)
    with suppress(Refusal):  # a new channel has no target to decrypt
        if channel.name == _default_name(kind, crypto.decrypt(channel.encrypted_target)):
            channel.name = ""
    channel.set_target(target)
    channel.name = channel.name or _default_name(kind, target)
    channel.not_before = None
    secret = "" if channel.encrypted_secret else kind.new_secret()
    if secret:
        channel.encrypted_secret = crypto.encrypt(secret)
    return secret


def twin_of(channel: Channel) -> Channel | None:
    """Another channel with the same target."""
    return Channel.objects.filter(fingerprint=channel.fingerprint).exclude(pk=channel.pk).first()


def _default_name(kind: Kind, target: str) -> str:
    return clip(f"{kind.label} ({kind.hint(target)})", 300)
