import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

import dashboard.usage.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AccountState",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="state",
                        serialize=False,
                        to="accounts.account",
                    ),
                ),
                ("due_at", models.DateTimeField()),
                ("leased_until", models.DateTimeField(null=True)),
                ("not_before", models.DateTimeField(null=True)),
                ("halted_request", models.TextField(default="")),
                ("rate_limit", models.IntegerField(null=True)),
                ("polled_at", models.DateTimeField(null=True)),
                ("failures", models.IntegerField(default=0)),
                ("error_status", models.IntegerField(null=True)),
                ("error_code", models.TextField(default="")),
                ("error_message", models.TextField(default="")),
                ("observed_at", models.DateTimeField(null=True)),
                ("period_start", models.DateTimeField(null=True)),
                ("period_end", models.DateTimeField(null=True)),
                ("reading", dashboard.usage.fields.ValueField(null=True)),
                ("outlook", dashboard.usage.fields.ValueField(null=True)),
                (
                    "unmapped",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), default=list, size=None
                    ),
                ),
                ("severity", models.SmallIntegerField(default=1)),
                ("fullest", models.FloatField(null=True)),
                ("runs_out_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Habit",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="habit",
                        serialize=False,
                        to="accounts.account",
                    ),
                ),
                ("learned_at", models.DateTimeField()),
                ("rhythms", dashboard.usage.fields.ValueField()),
                ("prices", dashboard.usage.fields.ValueField()),
                ("trends", dashboard.usage.fields.ValueField()),
            ],
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "at",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("period_start", models.DateTimeField()),
                ("unpolled_since", models.DateTimeField(null=True)),
                ("counters", dashboard.usage.fields.ValueField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Day",
            fields=[
                ("meter", models.TextField()),
                ("period_start", models.DateTimeField()),
                ("used", dashboard.usage.fields.AmountField()),
                ("limit", dashboard.usage.fields.AmountField(null=True)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "day",
                        "meter",
                        "period_start",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("day", models.DateField()),
                ("first_used", dashboard.usage.fields.AmountField()),
                (
                    "hours",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=dashboard.usage.fields.AmountField(null=True),
                        default=list,
                        size=None,
                    ),
                ),
                ("thinned", models.BooleanField(default=False)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("thinned", False)), fields=["day"], name="days_to_thin"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Month",
            fields=[
                ("meter", models.TextField()),
                ("period_start", models.DateTimeField()),
                ("used", dashboard.usage.fields.AmountField()),
                ("limit", dashboard.usage.fields.AmountField(null=True)),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "period_start",
                        "meter",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("period_end", models.DateTimeField()),
                ("currency", models.TextField(default="")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["period_start"], name="months_for_reports")],
            },
        ),
        migrations.CreateModel(
            name="PollError",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "hour",
                        "code",
                        "status",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("hour", models.DateTimeField()),
                ("code", models.TextField()),
                ("status", models.IntegerField()),
                ("count", models.IntegerField()),
                ("last_at", models.DateTimeField()),
                ("message", models.TextField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["hour"], name="poll_errors_of_all_accounts")],
            },
        ),
        migrations.CreateModel(
            name="UnreadBody",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.DateTimeField()),
                ("at", models.DateTimeField()),
                ("text", models.TextField()),
                ("provider_revision", models.IntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("account", "hour"), name="body_an_hour")
                ],
            },
        ),
    ]
