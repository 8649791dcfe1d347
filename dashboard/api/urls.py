from django.urls import path

from dashboard.api.health import healthz
from dashboard.api.metrics import metrics
from dashboard.api.root import api

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("metrics", metrics, name="metrics"),
    path("api/v1/", api.urls),
]
