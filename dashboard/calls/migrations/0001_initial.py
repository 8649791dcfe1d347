import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Names",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "month",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("month", models.DateTimeField()),
                ("known", models.JSONField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "start",
                        "account",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("start", models.DateTimeField()),
                ("calls", models.BigIntegerField()),
                ("errors", models.BigIntegerField()),
                ("breaches", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "label",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("label", models.TextField()),
                ("calls", models.BigIntegerField()),
                ("failures", models.BigIntegerField()),
                ("search", models.BigIntegerField()),
                ("document", models.BigIntegerField()),
                ("answer", models.BigIntegerField()),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField(db_index=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["label"], name="batches_by_label")],
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.BigIntegerField(db_index=True)),
                ("event_id", models.TextField()),
                ("arrived_at", models.DateTimeField()),
                ("time", models.DateTimeField()),
                ("application", models.TextField()),
                ("key", models.TextField()),
                ("operation", models.TextField()),
                ("status", models.SmallIntegerField()),
                ("code", models.TextField()),
                ("retry_after", models.FloatField(null=True)),
                ("duration_ms", models.FloatField(null=True)),
                ("correlation_id", models.TextField()),
                ("batch", models.TextField()),
                ("job_id", models.TextField()),
                ("job_state", models.TextField()),
                ("breach", models.TextField(db_default="")),
                ("after_code", models.TextField(db_default="")),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["account", "time"], name="calls_since_a_reading"),
                    models.Index(
                        condition=models.Q(("correlation_id", ""), _negated=True),
                        fields=[
                            "correlation_id",
                            "account",
                            "application",
                            "operation",
                            "time",
                            "id",
                        ],
                        name="calls_by_correlation",
                    ),
                    models.Index(
                        condition=models.Q(("job_id", ""), _negated=True),
                        fields=["job_id"],
                        name="calls_by_job",
                    ),
                    models.Index(
                        condition=models.Q(("code", ""), _negated=True),
                        fields=["time"],
                        name="recent_errors",
                    ),
                    models.Index(
                        condition=models.Q(("code", ""), _negated=True),
                        fields=["code", "time"],
                        name="examples_of_code",
                    ),
                    models.Index(
                        condition=models.Q(("code", ""), _negated=True),
                        fields=["account", "time"],
                        name="errors_of_account",
                    ),
                    models.Index(
                        condition=models.Q(
                            models.Q(("code", ""), _negated=True),
                            models.Q(("correlation_id", ""), _negated=True),
                        ),
                        fields=["correlation_id", "account"],
                        name="correlations_with_errors",
                    ),
                    models.Index(
                        condition=models.Q(("breach", ""), _negated=True),
                        fields=["time"],
                        name="recent_breaches",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="DayTally",
            fields=[
                ("start", models.DateTimeField()),
                ("application", models.TextField()),
                ("key", models.TextField()),
                ("operation", models.TextField()),
                ("code", models.TextField()),
                ("status", models.SmallIntegerField()),
                ("calls", models.BigIntegerField()),
                ("units", models.BigIntegerField()),
                ("futile", models.BigIntegerField()),
                ("hasty", models.BigIntegerField()),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "start",
                        "application",
                        "key",
                        "operation",
                        "code",
                        "status",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["start", "code"], name="accounts_of_a_day")],
            },
        ),
        migrations.CreateModel(
            name="Expired",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.DateTimeField()),
                (
                    "digests",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), size=None
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["account", "hour"], name="expired_of_an_hour")],
            },
        ),
        migrations.CreateModel(
            name="HourTally",
            fields=[
                ("start", models.DateTimeField()),
                ("application", models.TextField()),
                ("key", models.TextField()),
                ("operation", models.TextField()),
                ("code", models.TextField()),
                ("status", models.SmallIntegerField()),
                ("calls", models.BigIntegerField()),
                ("units", models.BigIntegerField()),
                ("futile", models.BigIntegerField()),
                ("hasty", models.BigIntegerField()),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "start",
                        "application",
                        "key",
                        "operation",
                        "code",
                        "status",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["start"], name="hours_to_expire")],
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "job_id",
                        "account",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("job_id", models.TextField()),
                ("arrived_at", models.DateTimeField(db_index=True)),
                ("started_at", models.DateTimeField()),
                ("submit_status", models.SmallIntegerField(null=True)),
                ("application", models.TextField()),
                ("key", models.TextField()),
                ("correlation_id", models.TextField()),
                ("batch", models.TextField()),
                ("state", models.TextField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("duplicate", models.BooleanField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("correlation_id", ""), _negated=True),
                        fields=["correlation_id", "account"],
                        name="jobs_by_correlation",
                    ),
                    models.Index(
                        condition=models.Q(("state", "succeeded"), _negated=True),
                        fields=["state", "started_at", "account"],
                        name="jobs_without_an_answer",
                    ),
                    models.Index(
                        condition=models.Q(("duplicate", True)),
                        fields=["started_at", "account"],
                        name="jobs_run_twice",
                    ),
                    models.Index(fields=["account", "state", "started_at"], name="jobs_of_account"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Minute",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "start",
                        "operation",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("start", models.DateTimeField()),
                ("operation", models.TextField()),
                ("calls", models.IntegerField()),
                ("watched", models.IntegerField()),
                ("errors", models.IntegerField()),
                ("throttled", models.IntegerField()),
                ("units", models.IntegerField()),
                ("rate_limit", models.IntegerField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["start"], name="recent_minutes")],
            },
        ),
        migrations.CreateModel(
            name="MonthTally",
            fields=[
                ("start", models.DateTimeField()),
                ("application", models.TextField()),
                ("key", models.TextField()),
                ("operation", models.TextField()),
                ("code", models.TextField()),
                ("status", models.SmallIntegerField()),
                ("calls", models.BigIntegerField()),
                ("units", models.BigIntegerField()),
                ("futile", models.BigIntegerField()),
                ("hasty", models.BigIntegerField()),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "account",
                        "start",
                        "application",
                        "key",
                        "operation",
                        "code",
                        "status",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["start", "code"], name="accounts_of_a_month")],
            },
        ),
    ]
