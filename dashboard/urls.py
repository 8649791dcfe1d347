from django.contrib import admin
from django.urls import include, path

AREAS = ("auth", "overview", "account", "errors", "calls", "alerts", "connect", "reports")

admin.autodiscover()

urlpatterns = [
    *(path("", include(f"dashboard.web.{area}.urls")) for area in AREAS),
    path("", include("dashboard.api.urls")),
    path("admin/", admin.site.urls),
]
