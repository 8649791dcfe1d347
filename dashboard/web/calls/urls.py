from django.urls import path

from dashboard.web.calls import views

urlpatterns = [
    path("calls/", views.calls_page, name="calls"),
    path("calls/search/", views.search_page, name="call_search"),
    path("calls/connect/", views.connect_page, name="call_connect"),
]
