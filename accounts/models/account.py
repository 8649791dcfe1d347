from dataclasses import replace
from decimal import Decimal

from django.core.validators import MinValueValidator, RegexValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from dashboard.core.readings import Overage, Reading


class Account(models.Model):
    """One customer account at the vendor. All its keys draw on the same quotas."""

    name = models.CharField(max_length=200)
    provider = models.ForeignKey("accounts.Provider", models.PROTECT, related_name="accounts")
    team = models.CharField(max_length=100, blank=True)
    paused = models.BooleanField(default=False, help_text="Not polled, and raises no alerts.")
    key_limit = models.PositiveIntegerField(
        null=True, blank=True, help_text="How many keys the plan allows."
    )
    # Entered by hand. The cap, currency and switch count only where the vendor's body has none.
    overage_enabled = models.BooleanField("overage is on", null=True, blank=True)
    cap = models.DecimalField(
        max_digits=14, decimal_places=2, null=True, blank=True, validators=[MinValueValidator(0)]
    )
    currency = models.CharField(
        max_length=3,
        blank=True,
        validators=[RegexValidator(r"\A[A-Z]{3}\Z", "Use a three-letter code such as EUR.")],
    )
    unit_prices = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="account_name_unique",
                violation_error_message="An account with this name exists.",
            ),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def prices(self) -> dict[str, Decimal]:
        """The price of one unit of overage, by quota."""
        return {quota: Decimal(price) for quota, price in self.unit_prices.items()}

    def complete(self, reading: Reading) -> Reading:
        """The reading, with what was entered by hand wherever the vendor said nothing."""
        said = reading.overage
        overage = Overage(
            enabled=self.overage_enabled if said.enabled is None else said.enabled,
            spend=said.spend,
            cap=self.cap if said.cap is None else said.cap,
            currency=said.currency or self.currency or None,
        )
        return reading if overage == said else replace(reading, overage=overage)
