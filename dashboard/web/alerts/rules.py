"""The rules of all accounts, a team or one account, and the list of exceptions."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.access import allow
from accounts.models import Role
from dashboard.alerts.models import Rule
from dashboard.web.alerts.rule_forms import RuleForm, Scope, ScopeForm


@allow(Role.VIEWER)
@require_safe
def rules(request: HttpRequest) -> HttpResponse:
    picker = ScopeForm(request.GET)
    return _show(request, picker, picker.scope().forms() if picker.is_valid() else [])


@allow(Role.OPERATOR)
@require_POST
def save(request: HttpRequest) -> HttpResponse:
    picker = ScopeForm(request.GET)
    forms = picker.scope().forms(request.POST) if picker.is_valid() else []
    if not forms or any(form.errors for form in forms):
        messages.error(request, "Nothing was saved. Correct what is marked below.")
        return _show(request, picker, forms)
    with transaction.atomic():
        for form in forms:
            if form.has_changed():
                form.save()
    messages.success(request, f"Saved for {picker.scope()}. It applies from the next reading.")
    return redirect(f"{reverse('rules')}?{picker.scope().query}")


@allow(Role.OPERATOR)
@require_POST
def reset(request: HttpRequest, pk: int) -> HttpResponse:
    rule = get_object_or_404(Rule, pk=pk)
    messages.success(request, f"{rule} is back to what it inherits.")
    rule.delete()
    # A team that has no accounts left has no page of its own.
    query = Scope(rule.team, rule.account).query if "stay" in request.POST else ""
    return redirect(f"{reverse('rules')}?{query}")


def _show(request: HttpRequest, picker: ScopeForm, forms: list[RuleForm]) -> HttpResponse:
    exceptions = Rule.objects.exclude(team="", account=None).select_related("account")
    ordered = exceptions.order_by("-team", "account__name", "kind")
    context = {
        "picker": picker,
        "scope": picker.scope() if picker.is_valid() else None,
        "forms": forms,
        "page": Paginator(ordered, 50).get_page(request.GET.get("page")),
    }
    return render(request, "alerts/rules.html", context)
