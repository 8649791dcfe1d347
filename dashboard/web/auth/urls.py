from django.contrib.auth.views import LogoutView
from django.urls import path, re_path
from django.views.generic import RedirectView

from accounts.access import allow, public
from accounts.models import Role
from dashboard.web.auth import sso, views

urlpatterns = [
    path("auth/login/", views.sign_in, name="login"),
    path("auth/logout/", public(LogoutView.as_view()), name="logout"),
    path("auth/password/", views.change_password, name="change_password"),
    path("auth/setup/<str:token>/", views.set_up),
    path("auth/link/<int:user_id>/<str:token>/", views.follow_link),
    path("auth/demo/", views.enter_demo),
    path("auth/sso/", sso.start, name="sso"),
    path("auth/sso/callback/", sso.finish, name="sso_callback"),
    # Listed before the admin's own routes, so that it has no separate way in or password form.
    path("admin/login/", public(RedirectView.as_view(pattern_name="login", query_string=True))),
    re_path(
        "^admin/password_change/", allow(Role.ADMIN)(RedirectView.as_view(url="/auth/password/"))
    ),
]
