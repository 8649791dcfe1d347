from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase

from dashboard.api import accounts, alerts, events, history
from dashboard.api.auth import read_token
from dashboard.api.reference import reference


class ReferencePage(DocsBase):
    """Drawn on the server from the OpenAPI document, so it needs no script and no CDN."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        return render(request, "api/reference.html", reference(api.get_openapi_schema()))


api = NinjaAPI(
    title="Quotaboard", version="1", auth=read_token, urls_namespace="api", docs=ReferencePage()
)
for area in (accounts, history, alerts, events):
    api.add_router("", area.router)
