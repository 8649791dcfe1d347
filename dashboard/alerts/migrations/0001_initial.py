import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.comparison
import django.utils.timezone
from django.db import migrations, models

import dashboard.usage.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("name", models.CharField(max_length=300)),
                ("encrypted_target", models.TextField(editable=False)),
                ("encrypted_secret", models.TextField(blank=True, editable=False)),
                ("fingerprint", models.CharField(editable=False, max_length=16, unique=True)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "teams",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=100),
                        blank=True,
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "account_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "min_severity",
                    models.SmallIntegerField(
                        choices=[(2, "Warning"), (4, "Critical"), (5, "Blocked")], default=2
                    ),
                ),
                (
                    "wants_report",
                    models.BooleanField(default=False, verbose_name="send the monthly report"),
                ),
                ("reported", models.DateTimeField(editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                ("not_before", models.DateTimeField(editable=False, null=True)),
                ("attempted_at", models.DateTimeField(editable=False, null=True)),
                ("failures", models.IntegerField(default=0, editable=False)),
                ("failing_since", models.DateTimeField(editable=False, null=True)),
                ("broken", models.BooleanField(default=False, editable=False)),
                ("error", models.TextField(default="", editable=False)),
            ],
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("quota_level", "Quota level"),
                            ("cap_level", "Cap level"),
                            ("overage_began", "Overage has begun"),
                            ("forecast", "Forecast to run out"),
                            ("surge", "Surge"),
                            ("stale", "Data stale"),
                            ("unreadable", "Body unreadable"),
                            ("key_rejected", "Key rejected"),
                            ("error_share", "High error share"),
                            ("call_refused", "Application refused"),
                            ("key_expiring", "Key expires soon"),
                            ("key_overdue", "Key overdue for rotation"),
                            ("key_limit", "Key limit reached"),
                            ("channel_broken", "Channel broken"),
                        ],
                        max_length=30,
                    ),
                ),
                ("subject", models.TextField()),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[(2, "Warning"), (4, "Critical"), (5, "Blocked")]
                    ),
                ),
                ("level", dashboard.usage.fields.AmountField(default=0)),
                ("title", models.TextField()),
                ("body", models.TextField()),
                ("opened_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("close_reason", models.TextField(default="")),
                ("revision", models.IntegerField(default=0)),
                ("revised_at", models.DateTimeField()),
                ("event", models.CharField(default="opened", max_length=10)),
                ("escalation", models.IntegerField(default=0)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("acknowledged_by", models.CharField(default="", max_length=150)),
                ("snoozed_until", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="alerts",
                        to="accounts.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.IntegerField(default=0)),
                ("notice", dashboard.usage.fields.ValueField()),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("sent", "Sent"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("queued_at", models.DateTimeField()),
                ("due_at", models.DateTimeField()),
                ("message_id", models.UUIDField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("sent_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                (
                    "alert",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="alerts.alert",
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="alerts.channel",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("quota_level", "Quota level"),
                            ("cap_level", "Cap level"),
                            ("overage_began", "Overage has begun"),
                            ("forecast", "Forecast to run out"),
                            ("surge", "Surge"),
                            ("stale", "Data stale"),
                            ("unreadable", "Body unreadable"),
                            ("key_rejected", "Key rejected"),
                            ("error_share", "High error share"),
                            ("call_refused", "Application refused"),
                            ("key_expiring", "Key expires soon"),
                            ("key_overdue", "Key overdue for rotation"),
                            ("key_limit", "Key limit reached"),
                            ("channel_broken", "Channel broken"),
                        ],
                        max_length=30,
                    ),
                ),
                ("team", models.CharField(blank=True, max_length=100)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "values",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=dashboard.usage.fields.AmountField(),
                        blank=True,
                        default=list,
                        size=None,
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="accounts.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Silence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("quota_level", "Quota level"),
                            ("cap_level", "Cap level"),
                            ("overage_began", "Overage has begun"),
                            ("forecast", "Forecast to run out"),
                            ("surge", "Surge"),
                            ("stale", "Data stale"),
                            ("unreadable", "Body unreadable"),
                            ("key_rejected", "Key rejected"),
                            ("error_share", "High error share"),
                            ("call_refused", "Application refused"),
                            ("key_expiring", "Key expires soon"),
                            ("key_overdue", "Key overdue for rotation"),
                            ("key_limit", "Key limit reached"),
                            ("channel_broken", "Channel broken"),
                        ],
                        max_length=30,
                    ),
                ),
                ("team", models.CharField(blank=True, max_length=100)),
                ("reason", models.CharField(max_length=500)),
                ("starts_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ends_at", models.DateTimeField()),
                ("created_by", models.CharField(blank=True, max_length=150)),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="accounts.account",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["account"], name="open_alerts"
            ),
        ),
        migrations.AddIndex(
            model_name="alert",
            index=models.Index(fields=["-opened_at"], name="alerts_newest_first"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                django.db.models.functions.comparison.Coalesce("account", 0),
                models.F("kind"),
                models.F("subject"),
                condition=models.Q(("closed_at", None)),
                name="one_open_alert_per_subject",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "sent"), _negated=True),
                fields=["channel", "status", "due_at"],
                name="undelivered",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                fields=("alert", "channel", "revision"), name="told_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.UniqueConstraint(
                models.F("kind"),
                models.F("team"),
                django.db.models.functions.comparison.Coalesce("account", 0),
                name="rule_per_scope",
            ),
        ),
        migrations.AddConstraint(
            model_name="rule",
            constraint=models.CheckConstraint(
                condition=models.Q(("team", ""), ("account", None), _connector="OR"),
                name="rule_one_scope",
            ),
        ),
    ]
