from django.urls import path

from dashboard.web.connect import accounts, providers, trial

app_name = "connect"
urlpatterns = [
    path("connect/", accounts.add, name="add"),
    path("connect/<int:pk>/", trial.test_connection, name="test"),
    path("connect/<int:pk>/mapping/", trial.edit_mapping, name="mapping"),
    path("connect/<int:pk>/key/", accounts.enter_key, name="key"),
    path("connect/<int:pk>/overage/", accounts.edit_terms, name="terms"),
    path("providers/", providers.index, name="providers"),
    path("providers/<int:pk>/", providers.edit, name="provider"),
]
