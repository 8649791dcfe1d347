from django.urls import path

from dashboard.web.account import tables, views

urlpatterns = [
    path("accounts/<int:pk>/", views.account, name="account"),
    path("accounts/<int:pk>/poll/", views.poll_now, name="poll_now"),
    *(
        path(f"accounts/<int:pk>/{kind}.csv", views.download, {"kind": kind}, f"account_{kind}_csv")
        for kind in tables.DOWNLOADS
    ),
]
