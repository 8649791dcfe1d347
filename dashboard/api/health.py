from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from accounts.access import public
from dashboard.usage import pulse


@public
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        problem = None if pulse.is_alive(timezone.now()) else "The scheduler is not running."
    except DatabaseError:
        problem = "The database does not answer."
    return JsonResponse({"ok": not problem, "problem": problem}, status=503 if problem else 200)
