"""Column types that Django lacks."""

from functools import cached_property
from typing import Any, TypeVar

from django.db import models
from pydantic import TypeAdapter

T = TypeVar("T")


class AmountField(models.Field[T, T]):
    """A Decimal with whatever precision the vendor gave."""

    def db_type(self, connection: Any) -> str:
        return "numeric"


class ValueField(models.Field[T, T]):
    """A value from the core, as JSON text: jsonb would reorder the quotas."""

    def __init__(self, shape: Any = Any, **options: Any) -> None:
        self.shape = shape
        super().__init__(**options)

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.shape)

    def db_type(self, connection: Any) -> str:
        return "text"

    def from_db_value(self, text: str | None, *_: Any) -> T | None:
        return None if text is None else self.adapter.validate_json(text)

    def get_prep_value(self, value: Any) -> str | None:
        if value is None:
            return None
        return self.adapter.dump_json(value, exclude_defaults=True).decode()
