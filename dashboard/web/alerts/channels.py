"""The channels: their health for everyone, their settings for admins."""

from django.conf import settings
from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.alerts import outbox
from dashboard.alerts.channels import KINDS
from dashboard.alerts.models import Channel
from dashboard.core.refusal import Refusal
from dashboard.web.alerts import reach
from dashboard.web.alerts.channel_form import SEVERITIES, ChannelForm


@allow(Role.VIEWER)
@require_safe
def channels(request: HttpRequest) -> HttpResponse:
    now = timezone.now()
    stuck = outbox.missed().filter(reach.stuck(now))
    missed = dict(stuck.values_list("channel").annotate(Count("pk")))
    found = Channel.objects.order_by("name", "pk")
    rows = [
        (each, KINDS[each.kind].label, SEVERITIES[each.min_severity], missed.get(each.pk, 0))
        for each in found
    ]
    return render(request, "alerts/channels.html", {"rows": rows, "kinds": KINDS, "now": now})


@allow(Role.ADMIN)
def add(request: HttpRequest) -> HttpResponse:
    kind = request.GET.get("kind", "slack")
    if kind not in KINDS:
        raise Http404
    return _fill_in(request, Channel(kind=kind))


@allow(Role.ADMIN)
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    return _fill_in(request, get_object_or_404(Channel, pk=pk))


@allow(Role.ADMIN)
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    _send_test(request, get_object_or_404(Channel, pk=pk))
    return redirect("channels")


@allow(Role.ADMIN)
@require_POST
def resend(request: HttpRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(Channel, pk=pk)
    count = outbox.resend(channel, timezone.now())
    messages.success(request, f"Trying {channel} again, with {count:,} waiting.")
    return redirect("channels")


@allow(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(Channel, pk=pk)
    channel.delete()
    messages.success(request, f"Deleted {channel}.")
    return redirect("channels")


@never_cache
@sensitive_post_parameters("target")
def _fill_in(request: HttpRequest, channel: Channel) -> HttpResponse:
    form = ChannelForm(request.POST if request.method == "POST" else None, channel)
    if not form.is_valid():
        context = {"form": form, "channel": channel, "kinds": KINDS}
        lacks_mail = channel.kind == "email" and not settings.EMAIL_CONFIGURED
        return render(request, "alerts/channel.html", context | {"lacks_mail": lacks_mail})
    form.save()
    if form.secret:
        # Straight into this response, so that it passes through no session or cookie.
        return render(request, "alerts/secret.html", {"channel": channel, "secret": form.secret})
    messages.success(request, f"Saved {channel}.")
    if "test" in request.POST:
        channel.refresh_from_db()
        _send_test(request, channel)
    return redirect("channels")


def _send_test(request: HttpRequest, channel: Channel) -> None:
    try:
        outbox.send_test(channel)
    except Refusal as refusal:
        messages.error(request, f"The test did not reach {channel}. {refusal}")
    else:
        messages.success(request, f"{channel} accepted the test. Check that it arrived.")
