"""Filters that stay small however many accounts there are."""

from typing import Any

from django.contrib import admin
from django.db.models import Count

MOST_CHOICES = 30


class CommonValues(admin.AllValuesFieldListFilter):
    """Offers a field's commonest values. Search finds the rest."""

    def __init__(self, field: Any, request: Any, params: Any, model: Any, *more: Any, **named: Any):
        super().__init__(field, request, params, model, *more, **named)
        values = field.model.objects.exclude(**{field.name: ""}).values_list(field.name, flat=True)
        commonest = values.annotate(rows=Count("*")).order_by("-rows", field.name)
        offered: Any = sorted({*commonest[:MOST_CHOICES], *(self.lookup_val or ())})
        self.lookup_choices = offered

    def has_output(self) -> bool:
        return bool(self.lookup_choices)
