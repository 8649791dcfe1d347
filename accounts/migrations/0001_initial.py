import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models

import accounts.models.key


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True)),
                ("usage_url", models.CharField(max_length=2000, verbose_name="usage URL")),
                ("origin", models.CharField(editable=False, max_length=2000)),
                (
                    "auth_style",
                    models.CharField(
                        choices=[("header", "Header"), ("query", "Query parameter")],
                        default="header",
                        max_length=10,
                        verbose_name="key is sent in",
                    ),
                ),
                (
                    "auth_name",
                    models.CharField(
                        default="Authorization",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9_.-]+\\Z", "Use letters, digits, - _ and . only."
                            )
                        ],
                        verbose_name="header or parameter name",
                    ),
                ),
                (
                    "auth_prefix",
                    models.CharField(
                        blank=True,
                        default="Bearer",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[ -~]*\\Z", "Use printable ASCII only."
                            )
                        ],
                        verbose_name="prefix before the key",
                    ),
                ),
                ("mapping", models.JSONField(blank=True, null=True)),
                ("revision", models.PositiveIntegerField(default=0, editable=False)),
            ],
            options={
                "ordering": ("name",),
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "scope",
                    models.CharField(
                        choices=[("read", "Read"), ("ingest", "Ingest")], max_length=10
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("revoked_at", models.DateTimeField(blank=True, editable=False, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("team", models.CharField(blank=True, max_length=100)),
                (
                    "paused",
                    models.BooleanField(
                        default=False, help_text="Not polled, and raises no alerts."
                    ),
                ),
                (
                    "key_limit",
                    models.PositiveIntegerField(
                        blank=True, help_text="How many keys the plan allows.", null=True
                    ),
                ),
                (
                    "overage_enabled",
                    models.BooleanField(blank=True, null=True, verbose_name="overage is on"),
                ),
                (
                    "cap",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        blank=True,
                        max_length=3,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Z]{3}\\Z", "Use a three-letter code such as EUR."
                            )
                        ],
                    ),
                ),
                ("unit_prices", models.JSONField(blank=True, default=dict)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="accounts",
                        to="accounts.provider",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "first_name",
                    models.CharField(blank=True, max_length=150, verbose_name="first name"),
                ),
                (
                    "last_name",
                    models.CharField(blank=True, max_length=150, verbose_name="last name"),
                ),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="email address"),
                ),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="date joined"
                    ),
                ),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Viewer"), (2, "Operator"), (3, "Admin")], default=1
                    ),
                ),
                (
                    "sso_subject",
                    models.CharField(
                        blank=True,
                        help_text="Filled in at the first single sign-on, which is matched by verified email.",
                        max_length=255,
                        verbose_name="single sign-on subject",
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("email"),
                        condition=models.Q(("email", ""), _negated=True),
                        name="user_email_unique",
                        violation_error_message="Another user has this email address.",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("sso_subject", ""), _negated=True),
                        fields=("sso_subject",),
                        name="subject_unique",
                        violation_error_message="Another user has this single sign-on subject.",
                    ),
                ],
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.CharField(max_length=200)),
                ("owner", models.CharField(blank=True, max_length=200)),
                ("environment", models.CharField(blank=True, max_length=50)),
                ("issued_on", models.DateField(default=django.utils.timezone.localdate)),
                ("expires_on", models.DateField(blank=True, null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("rejected", "Rejected by the vendor"),
                            ("retired", "Retired, not confirmed revoked"),
                            ("revoked", "Confirmed revoked"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("position", models.IntegerField(default=0, editable=False)),
                ("retired_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("encrypted_secret", models.TextField(blank=True, editable=False)),
                ("origin", models.CharField(blank=True, editable=False, max_length=2000)),
                ("fingerprint", models.CharField(blank=True, editable=False, max_length=16)),
                ("last_four", models.CharField(blank=True, editable=False, max_length=4)),
                ("rejection", models.CharField(blank=True, editable=False, max_length=100)),
                ("rejected_at", models.DateTimeField(blank=True, editable=False, null=True)),
                ("verified_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "verify_at",
                    models.DateTimeField(
                        default=accounts.models.key.first_verification, editable=False, null=True
                    ),
                ),
                ("verify_requested", models.BooleanField(default=False, editable=False)),
                ("verify_error", models.CharField(blank=True, editable=False, max_length=100)),
                ("unused", models.BooleanField(default=False, editable=False)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="keys",
                        to="accounts.account",
                    ),
                ),
                (
                    "replaces",
                    models.OneToOneField(
                        blank=True,
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="successor",
                        to="accounts.apikey",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("fingerprint", ""), _negated=True),
                        fields=("fingerprint",),
                        name="key_listed_once",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="account",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"),
                name="account_name_unique",
                violation_error_message="An account with this name exists.",
            ),
        ),
    ]
