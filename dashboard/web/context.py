"""The banners at the top of every page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from dashboard.alerts.models import Channel
from dashboard.core import wording
from dashboard.usage import pulse

NAMED_CHANNELS = 3


@dataclass(frozen=True, slots=True)
class Banner:
    tone: str
    title: str
    text: str
    url: str = ""
    action: str = ""


def banners(request: HttpRequest) -> dict[str, Callable[[], Iterator[Banner]]]:
    """A callable, so that only a template that shows the banners pays for their queries."""
    return {"banners": lambda: _banners(request)}


def _banners(request: HttpRequest) -> Iterator[Banner]:
    if settings.DEMO:
        yield Banner("info", "Demo data.", "These accounts are made up, and so is their vendor.")
    user = getattr(request, "user", None)  # absent when a request is refused early
    if user and user.is_authenticated:
        now = timezone.now()
        yield from _late_scheduler(now)
        yield from _broken_channels(now)


def _late_scheduler(now: datetime) -> Iterator[Banner]:
    last = pulse.last()
    if last is None or now - last >= pulse.LATE_AFTER:
        ran = f"It last ran {wording.duration(now - last)} ago" if last else "It has not run yet"
        yield Banner(
            "critical",
            "The scheduler is late.",
            f"{ran}, so nothing is polled and no alert is sent. Check that beat and a worker run.",
        )


def _broken_channels(now: datetime) -> Iterator[Banner]:
    names = list(Channel.objects.troubled(now).order_by("name").values_list("name", flat=True))
    if not names:
        return
    listed = ", ".join(names[:NAMED_CHANNELS])
    if len(names) > NAMED_CHANNELS:
        listed += f" and {len(names) - NAMED_CHANNELS} more"
    yield Banner(
        "critical",
        "A channel is broken." if len(names) == 1 else f"{len(names)} channels are broken.",
        f"Alerts are not reaching {listed}.",
        "/channels/",
        "See why",
    )
