from typing import cast

from axes.utils import reset as lift_lockout
from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.forms import (
    AuthenticationForm,
    PasswordChangeForm,
    SetPasswordForm,
    UserCreationForm,
)
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from accounts import audit, signin
from accounts.access import allow, public
from accounts.models import Role, User


class SignInForm(AuthenticationForm):
    error_messages = {"invalid_login": "That username and password do not match."}


class FirstAdminForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ("username",)


def enter(request: HttpRequest, user: User, destination: str = "/") -> HttpResponse:
    lift_lockout(username=user.username)
    auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(destination)


@public
def sign_in(request: HttpRequest) -> HttpResponseBase:
    context = {
        "sso_name": settings.OIDC_ISSUER and settings.OIDC_NAME,
        "demo": settings.DEMO,
        "nobody_yet": not User.objects.exists(),
    }
    page = LoginView.as_view(
        template_name="auth/login.html", form_class=SignInForm, extra_context=context
    )
    return page(request)


@public
@never_cache
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    if not signin.opens_setup(token):
        return _spent(request)
    form = FirstAdminForm(request.POST or None, instance=User(role=Role.ADMIN))
    if form.is_valid():
        with audit.by("The first-admin link"):
            form.save()
        return enter(request, form.instance)
    return _ask(request, form, "Welcome to Quotaboard", "Create the admin")


@public
@never_cache
def follow_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if not (user := signin.user_of_link(user_id, token)):
        return _spent(request)
    form = SetPasswordForm(user, request.POST or None)
    if form.is_valid():
        with audit.by(f"{user}, through a sign-in link"):
            form.save()
        return enter(request, user)
    return _ask(request, form, f"Choose a password for {user}", "Save and sign in")


@public
def enter_demo(request: HttpRequest) -> HttpResponse:
    """The demo holds nothing real, and listens on loopback only."""
    if not settings.DEMO:
        raise Http404
    return enter(request, User.objects.get_or_create(username="demo", role=Role.ADMIN)[0])


@allow(Role.VIEWER)
def change_password(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not user.has_usable_password():
        return render(request, "auth/no_password.html")
    form = PasswordChangeForm(user, request.POST or None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        messages.success(request, "Your password was changed.")
        return redirect("/")
    return _ask(request, form, "Change your password", "Save")


def _ask(request: HttpRequest, form: forms.BaseForm, title: str, action: str) -> HttpResponse:
    for name, field in form.fields.items():
        field.help_text = "At least 8 characters." if name.endswith("password1") else ""
    return render(request, "auth/form.html", {"form": form, "title": title, "action": action})


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "auth/spent.html", status=410)
