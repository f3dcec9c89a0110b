import datetime
import uuid

import django.contrib.auth.validators
import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.contrib.postgres.search
import django.core.validators
import django.db.models.constraints
import django.db.models.deletion
import django.db.models.functions.datetime
import django.db.models.functions.text
import django.utils.timezone
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import reviews.models.address
import reviews.models.fields
import reviews.models.figures
import reviews.models.team
import reviews.models.thread


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.RunSQL("CREATE SEQUENCE review_number START 10001", "DROP SEQUENCE review_number"),
        migrations.RunSQL("CREATE SEQUENCE receipt_sequence", "DROP SEQUENCE receipt_sequence"),
        migrations.CreateModel(
            name="Ring",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("queue", models.TextField()),
                ("message", models.TextField()),
                ("sent_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.RunSQL("ALTER TABLE reviews_ring SET UNLOGGED", migrations.RunSQL.noop),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="name",
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("reviewer", "Reviewer"),
                            ("manager", "Manager"),
                            ("auditor", "Auditor"),
                            ("admin", "Admin"),
                            ("service", "Service"),
                        ],
                        max_length=16,
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("is_away", models.BooleanField(default=False, editable=False)),
                ("is_demo", models.BooleanField(default=False, editable=False)),
                ("is_sso", models.BooleanField(default=False, editable=False, verbose_name="single sign-on")),
                ("sso_subject", models.TextField(blank=True, editable=False)),
                ("logins_ended", models.PositiveIntegerField(default=0, editable=False)),
                ("totp_secret", models.TextField(blank=True, editable=False)),
                ("totp_step", models.BigIntegerField(default=0, editable=False)),
                (
                    "recovery_hashes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), blank=True, default=list, editable=False, size=None
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "people",
                "ordering": ["username"],
            },
        ),
        migrations.CreateModel(
            name="Address",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=80, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("email", "Email"), ("webhook", "Webhook"), ("slack", "Slack"), ("teams", "Teams")],
                        max_length=16,
                    ),
                ),
                ("target", models.CharField(max_length=2000, verbose_name="send to")),
                (
                    "secret",
                    models.CharField(
                        default=reviews.models.address.new_secret,
                        editable=False,
                        max_length=100,
                        verbose_name="signing secret",
                    ),
                ),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(base_field=models.CharField(max_length=32), size=None),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
            ],
            options={
                "verbose_name_plural": "addresses",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("daily_count", models.PositiveIntegerField(default=0, editable=False)),
                ("daily_values", models.JSONField(default=dict, editable=False)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200, unique=True)),
                ("title", models.CharField(max_length=200)),
                ("purpose", models.TextField(blank=True)),
                (
                    "owner",
                    models.CharField(blank=True, help_text="The person or team that answers for it.", max_length=200),
                ),
                ("graph_id", models.CharField(max_length=200)),
                ("is_available", models.BooleanField(default=True, verbose_name="available")),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("inspect", "Inspect"),
                            ("shadow", "Shadow"),
                            ("assisted", "Assisted"),
                            ("bounded", "Bounded"),
                        ],
                        default="assisted",
                        max_length=16,
                    ),
                ),
                ("stage_since", models.DateTimeField(editable=False, null=True)),
                (
                    "safe_to_replay",
                    models.BooleanField(
                        default=False,
                        help_text="Nothing that it does before a pause has a side effect. Allows forking.",
                    ),
                ),
                ("input_schema", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("input_fields", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
            ],
            options={
                "ordering": ["title"],
            },
        ),
        migrations.CreateModel(
            name="Checklist",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=80, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="CopiedHead",
            fields=[
                ("size", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Deployment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("prepared_at", models.DateTimeField()),
                ("secret_key_digest", models.CharField(max_length=64)),
                ("log_name", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("body", models.BinaryField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "Decision"),
                            ("delivery", "Delivery"),
                            ("effect", "Effect"),
                            ("outcome", "Outcome"),
                            ("withdrawal", "Withdrawal"),
                            ("assignment", "Assignment"),
                            ("comment", "Comment"),
                            ("intervention", "Intervention"),
                            ("control", "Control"),
                            ("hold", "Hold"),
                            ("policy", "Policy"),
                            ("agent", "Agent"),
                            ("access", "Access"),
                            ("checklist", "Checklist"),
                            ("erasure", "Erasure"),
                            ("export", "Export"),
                            ("probe", "Probe"),
                            ("opinion", "Opinion"),
                        ],
                        max_length=16,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "sequence",
                    models.BigIntegerField(
                        db_default=models.Func(models.Value("receipt_sequence"), function="nextval"), unique=True
                    ),
                ),
                (
                    "actor_type",
                    models.CharField(
                        choices=[
                            ("person", "Person"),
                            ("policy", "Policy"),
                            ("agent", "Agent"),
                            ("system", "System"),
                            ("operator", "Operator"),
                        ],
                        max_length=16,
                    ),
                ),
                ("policy", models.PositiveIntegerField(null=True)),
                ("result", models.CharField(blank=True, max_length=16)),
                (
                    "actor",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.agent",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.receipt",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "number",
                    models.BigIntegerField(db_default=models.Func(models.Value("review_number"), function="nextval")),
                ),
                ("position", models.PositiveSmallIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[("open", "Open"), ("decided", "Decided"), ("withdrawn", "Withdrawn")],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("escalated_at", models.DateTimeField(null=True)),
                ("managers_only", models.BooleanField(default=False)),
                (
                    "stood_down",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("route_version", models.CharField(blank=True, max_length=200)),
                (
                    "verdict",
                    models.CharField(
                        choices=[("allow", "Allow"), ("review", "Review"), ("deny", "Deny")], max_length=8
                    ),
                ),
                ("rule", models.PositiveSmallIntegerField(null=True)),
                ("left_to_policy", models.BooleanField(default=False)),
                ("approvals_needed", models.PositiveSmallIntegerField(default=1)),
                (
                    "approvers",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("round", models.PositiveSmallIntegerField(default=1)),
                (
                    "result",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("approve", "Approve"),
                            ("edit", "Edit"),
                            ("reject", "Reject"),
                            ("respond", "Respond"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "decided_by",
                    models.CharField(
                        blank=True,
                        choices=[("people", "People"), ("rule", "Rule"), ("timeout", "Timeout")],
                        max_length=8,
                    ),
                ),
                (
                    "rung",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("remind", "Remind"),
                            ("backup", "Backup"),
                            ("escalate", "Escalate"),
                            ("decline", "Decline"),
                        ],
                        max_length=16,
                    ),
                ),
                ("rung_at", models.DateTimeField(null=True)),
                ("band", models.SmallIntegerField(choices=[(0, "Overdue"), (1, "Nearly due"), (2, "Later")])),
                (
                    "priority",
                    models.SmallIntegerField(choices=[(0, "Urgent"), (1, "Raised"), (2, "Normal")], default=2),
                ),
                ("risk", models.SmallIntegerField(choices=[(0, "High"), (1, "Medium"), (2, "Unrated"), (3, "Low")])),
                ("due_at", models.DateTimeField()),
                ("created_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                ("title", models.CharField(max_length=200)),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("why", models.CharField(blank=True, max_length=300)),
                ("amount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("frozen", reviews.models.fields.OrderedJSONField(null=True)),
                ("amended", reviews.models.fields.OrderedJSONField(null=True)),
                ("search", django.contrib.postgres.search.SearchVectorField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SelfCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("finished_at", models.DateTimeField()),
                ("size", models.BigIntegerField()),
                ("fault_count", models.BigIntegerField()),
                ("faults", reviews.models.fields.OrderedJSONField(default=list)),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Server",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("url", models.CharField(max_length=500, unique=True, verbose_name="address")),
                (
                    "api_key_variable",
                    models.CharField(
                        blank=True,
                        help_text="The name of the environment variable that holds its API key. The key is never stored.",
                        max_length=100,
                        verbose_name="API key variable",
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("poll_at", models.DateTimeField(editable=False, null=True)),
                ("seen_until", models.DateTimeField(editable=False, null=True)),
                ("audited_at", models.DateTimeField(editable=False, null=True)),
                ("reached_at", models.DateTimeField(editable=False, null=True, verbose_name="last reached")),
                ("failures", models.PositiveIntegerField(default=0, editable=False)),
                ("cause", models.TextField(blank=True, editable=False)),
            ],
            options={
                "verbose_name": "Agent Server",
                "ordering": ["url"],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("count", models.BigIntegerField()),
                ("ends_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="TreeHead",
            fields=[
                ("size", models.BigIntegerField(primary_key=True, serialize=False)),
                ("note", models.TextField()),
                ("key", models.TextField()),
                ("signed_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Uncounted",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.CreateModel(
            name="ChecklistItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("position", models.PositiveSmallIntegerField(default=0)),
                ("text", models.CharField(help_text="Word it so that “yes” is the safe answer.", max_length=200)),
                (
                    "key",
                    models.SlugField(
                        db_index=False, help_text="How the API and receipts name it.", max_length=40, verbose_name="id"
                    ),
                ),
                ("allows_na", models.BooleanField(default=False, verbose_name="may not apply")),
                (
                    "checklist",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="reviews.checklist"
                    ),
                ),
            ],
            options={
                "verbose_name": "check",
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("claimed_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "ended_by",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("decided", "Decided"),
                            ("released", "Released"),
                            ("skipped", "Skipped"),
                            ("expired", "Expired"),
                            ("escalated", "Escalated"),
                            ("handed_over", "Handed over"),
                            ("stood_down", "Stood down"),
                            ("taken_back", "Taken back"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="claims",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Details",
            fields=[
                (
                    "receipt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="details",
                        serialize=False,
                        to="reviews.receipt",
                    ),
                ),
                ("salt", models.BinaryField()),
                ("body", models.BinaryField()),
                ("customer", models.CharField(blank=True, max_length=200)),
                ("amount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
            ],
            options={
                "verbose_name_plural": "details",
            },
        ),
        migrations.CreateModel(
            name="Erased",
            fields=[
                (
                    "receipt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="erased",
                        serialize=False,
                        to="reviews.receipt",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dispatch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("event", models.CharField(max_length=32)),
                ("text", models.TextField()),
                ("path", models.CharField(max_length=200)),
                ("ids", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(db_index=True, verbose_name="created")),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("send_at", models.DateTimeField(null=True)),
                ("ring_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("cause", models.TextField(blank=True)),
                (
                    "address",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.address"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "outgoing message",
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "part",
                    models.CharField(
                        choices=[("worker", "Worker"), ("scheduler", "Scheduler"), ("broker", "Broker")], max_length=16
                    ),
                ),
                ("process", models.TextField()),
                ("seen_at", models.DateTimeField()),
                ("has_stopped", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("part", "process"), name="one_heartbeat_each")],
            },
        ),
        migrations.CreateModel(
            name="Leaf",
            fields=[
                ("index", models.BigIntegerField(primary_key=True, serialize=False)),
                ("sequence", models.BigIntegerField()),
                ("hashes", models.BinaryField()),
                (
                    "receipt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="leaf", to="reviews.receipt"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "leaves",
            },
        ),
        migrations.CreateModel(
            name="LegalHold",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("customer", models.CharField(max_length=200)),
                ("reason", models.TextField()),
                ("placed_at", models.DateTimeField()),
                (
                    "placed_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "legal hold",
                "verbose_name_plural": "erasure and legal holds",
                "ordering": ["-placed_at"],
            },
        ),
        migrations.CreateModel(
            name="ModelUsage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.TextField()),
                ("direction", models.CharField(max_length=8)),
                ("tokens", models.BigIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.CharField(max_length=200)),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField()),
                ("read_at", models.DateTimeField(null=True)),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notifications",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField(editable=False, null=True)),
                (
                    "approvals",
                    models.PositiveSmallIntegerField(
                        default=1,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(5),
                        ],
                    ),
                ),
                (
                    "deadline_minutes",
                    models.PositiveIntegerField(
                        default=240,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(129600),
                        ],
                    ),
                ),
                ("reasons", reviews.models.fields.OrderedJSONField(default=list, editable=False)),
                (
                    "approval_minutes",
                    models.PositiveIntegerField(
                        default=1440,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(129600),
                        ],
                    ),
                ),
                ("rules", reviews.models.fields.OrderedJSONField(default=list, editable=False)),
                ("amounts", reviews.models.fields.OrderedJSONField(default=list, editable=False)),
                ("ladder", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("mapping", reviews.models.fields.OrderedJSONField(editable=False, null=True)),
                ("revision", models.PositiveIntegerField(default=1, editable=False)),
                (
                    "editors",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), default=list, editable=False, size=None
                    ),
                ),
                ("published_at", models.DateTimeField(editable=False, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="policies", to="reviews.agent"
                    ),
                ),
                (
                    "checklist",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.checklist"
                    ),
                ),
                (
                    "published_by",
                    models.ForeignKey(
                        editable=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "policies",
                "ordering": ["agent__title", models.OrderBy(models.F("number"), descending=True, nulls_first=True)],
            },
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("interrupt_id", models.CharField(max_length=100)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("digest", models.CharField(max_length=64)),
                ("dialect", models.CharField(max_length=32)),
                ("node", models.TextField(blank=True)),
                ("payload", reviews.models.fields.OrderedJSONField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("ready", "Ready"),
                            ("delivering", "Delivering"),
                            ("applied", "Applied"),
                            ("superseded", "Superseded"),
                            ("stale", "Stale"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("checkpoint_id", models.CharField(max_length=64)),
                ("position", models.CharField(blank=True, max_length=64)),
                ("can_say_no", models.BooleanField()),
                ("is_stuck", models.BooleanField(default=False)),
                ("reconciles", models.BooleanField(default=False)),
                ("decided_in_shadow", models.BooleanField(default=False)),
                ("told_no", models.BooleanField(default=False)),
                ("refusals_before", models.PositiveSmallIntegerField(default=0)),
                ("expires_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField()),
                ("begun_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "policy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.policy"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="policy",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.policy",
            ),
        ),
        migrations.CreateModel(
            name="Probe",
            fields=[
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="probe",
                        serialize=False,
                        to="reviews.review",
                    ),
                ),
                ("is_sound", models.BooleanField()),
                ("dealt_at", models.DateTimeField()),
                (
                    "score",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("caught", "Caught"),
                            ("missed", "Missed"),
                            ("passed", "Passed"),
                            ("false_alarm", "False alarm"),
                            ("left", "Left"),
                        ],
                        max_length=16,
                    ),
                ),
                ("scored_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Unreported",
            fields=[
                (
                    "review",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.review",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="review",
            name="agent",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="reviews", to="reviews.agent"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="assignee",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="pause",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reviews",
                to="reviews.pause",
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="policy",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.policy"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="probe_for",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="replaces",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="replacements", to="reviews.review"
            ),
        ),
        migrations.AddField(
            model_name="review",
            name="requested_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="receipt",
            name="review",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="receipts", to="reviews.review"
            ),
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fields", reviews.models.fields.OrderedJSONField()),
                ("saved_at", models.DateTimeField()),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="drafts",
                        to="reviews.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("approve", "Approve"),
                            ("edit", "Edit"),
                            ("reject", "Reject"),
                            ("respond", "Respond"),
                        ],
                        max_length=16,
                    ),
                ),
                ("round", models.PositiveSmallIntegerField(default=1)),
                ("is_final", models.BooleanField(default=True)),
                ("decided_at", models.DateTimeField()),
                ("seconds", models.PositiveIntegerField(null=True)),
                ("reason", models.CharField(blank=True, max_length=200)),
                (
                    "failed_checks",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "edited",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "claim",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decision",
                        to="reviews.claim",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "receipt",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decision", to="reviews.receipt"
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="reviews.review"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="claim",
            name="review",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="claims", to="reviews.review"
            ),
        ),
        migrations.CreateModel(
            name="BlindView",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "view",
                    models.CharField(
                        blank=True,
                        choices=[("grant", "Grant"), ("refuse", "Refuse"), ("unsure", "Unsure")],
                        max_length=8,
                    ),
                ),
                ("agrees", models.BooleanField(null=True)),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="blind_views",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="blind_views",
                        to="reviews.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProbeCase",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("made_at", models.DateTimeField()),
                ("retired_at", models.DateTimeField(null=True)),
                ("title", models.CharField(max_length=200)),
                ("flawed", reviews.models.fields.OrderedJSONField(null=True)),
                ("sound", reviews.models.fields.OrderedJSONField(null=True)),
                ("planted", reviews.models.fields.OrderedJSONField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.agent"
                    ),
                ),
                (
                    "made_by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="probe_cases", to="reviews.review"
                    ),
                ),
            ],
            options={
                "verbose_name": "probe",
            },
        ),
        migrations.CreateModel(
            name="Promotion",
            fields=[
                ("daily_count", models.PositiveIntegerField(default=0, editable=False)),
                ("daily_values", models.JSONField(default=dict, editable=False)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("inspect", "Inspect"),
                            ("shadow", "Shadow"),
                            ("assisted", "Assisted"),
                            ("bounded", "Bounded"),
                        ],
                        max_length=16,
                    ),
                ),
                ("message", models.TextField()),
                ("requested_at", models.DateTimeField()),
                (
                    "agent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="promotion", to="reviews.agent"
                    ),
                ),
                (
                    "requested_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Retraining",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("cause", models.TextField()),
                ("flagged_at", models.DateTimeField()),
                ("cleared_at", models.DateTimeField(null=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="retrainings",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "flag",
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="server",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="agents",
                to="reviews.server",
            ),
        ),
        migrations.CreateModel(
            name="Spend",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("count", models.PositiveIntegerField(default=0)),
                ("values", models.JSONField(default=dict)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stop",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("message", models.TextField()),
                ("stopped_at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.agent",
                    ),
                ),
                (
                    "stopped_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=80)),
                ("time_zone", models.CharField(blank=True, max_length=64)),
                (
                    "days",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveSmallIntegerField(), default=reviews.models.team.every_day, size=None
                    ),
                ),
                ("opens", models.TimeField(default=datetime.time(0, 0))),
                ("closes", models.TimeField(default=datetime.time(0, 0))),
                ("region", models.CharField(blank=True, max_length=40, verbose_name="public holidays")),
                (
                    "closed_on",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.DateField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "probe_percent",
                    models.PositiveSmallIntegerField(
                        default=0, validators=[django.core.validators.MaxValueValidator(50)], verbose_name="probes"
                    ),
                ),
                (
                    "probe_threshold",
                    models.PositiveSmallIntegerField(
                        default=80,
                        validators=[django.core.validators.MaxValueValidator(99)],
                        verbose_name="retrain below",
                    ),
                ),
                (
                    "blind_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="blind reviews",
                    ),
                ),
                (
                    "second_look_percent",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="second looks",
                    ),
                ),
                (
                    "daily_cap",
                    models.PositiveSmallIntegerField(
                        blank=True, null=True, validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
                ("claim_next_only", models.BooleanField(default=False, verbose_name="“Claim next” only")),
                (
                    "backup",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.team",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SecondLook",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("is_for_retraining", models.BooleanField(default=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("agreed", "Agreed"),
                            ("disputed", "Disputed"),
                            ("upheld", "Upheld"),
                            ("faulted", "Faulted"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("held_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField()),
                (
                    "decision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="second_look", to="reviews.decision"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="second_looks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.team"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="review",
            name="team",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.team"),
        ),
        migrations.AddField(
            model_name="policy",
            name="team",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.team"),
        ),
        migrations.CreateModel(
            name="Limit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=6, max_digits=30)),
                ("currency", models.CharField(max_length=3)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="limits", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="limits",
                        to="reviews.team",
                    ),
                ),
            ],
            options={
                "ordering": ["person__username", "currency"],
            },
        ),
        migrations.CreateModel(
            name="DayFigures",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("rule", models.PositiveSmallIntegerField(null=True)),
                ("route_version", models.CharField(blank=True, max_length=200)),
                ("volume", models.PositiveIntegerField(default=0)),
                ("unknown", models.PositiveIntegerField(default=0)),
                ("blind_agreed", models.PositiveIntegerField(default=0)),
                ("blind_differed", models.PositiveIntegerField(default=0)),
                ("blind_unsure", models.PositiveIntegerField(default=0)),
                ("automatic", models.PositiveIntegerField(default=0)),
                ("judged", models.PositiveIntegerField(default=0)),
                ("overridden", models.PositiveIntegerField(default=0)),
                ("approved", models.PositiveIntegerField(default=0)),
                ("quick", models.PositiveIntegerField(default=0)),
                ("sighted", models.PositiveIntegerField(default=0)),
                ("sighted_approved", models.PositiveIntegerField(default=0)),
                ("differed", models.PositiveIntegerField(default=0)),
                ("swayed", models.PositiveIntegerField(default=0)),
                ("looked", models.PositiveIntegerField(default=0)),
                ("stood", models.PositiveIntegerField(default=0)),
                ("seconds", reviews.models.figures.WholeNumberField(default=0)),
                ("objections", models.JSONField(null=True)),
                ("closed", models.PositiveIntegerField(default=0)),
                ("on_time", models.PositiveIntegerField(default=0)),
                ("compared", models.PositiveIntegerField(default=0)),
                ("compared_overridden", models.PositiveIntegerField(default=0)),
                ("routed", models.PositiveIntegerField(default=0)),
                ("routed_approved", models.PositiveIntegerField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="reviews.agent",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "policy",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="reviews.policy",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="reviews.team",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "day figures",
            },
        ),
        migrations.CreateModel(
            name="CapLift",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.team"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="address",
            name="team",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.team"
            ),
        ),
        migrations.AddField(
            model_name="person",
            name="teams",
            field=models.ManyToManyField(blank=True, related_name="members", to="reviews.team"),
        ),
        migrations.CreateModel(
            name="Thread",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("graph_thread_id", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("finished", "Finished"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("subject", models.CharField(blank=True, max_length=200)),
                ("salt", models.BinaryField(default=reviews.models.thread.new_salt)),
                ("idempotency_key", models.CharField(blank=True, max_length=64)),
                ("request_digest", models.CharField(blank=True, max_length=64)),
                ("values", reviews.models.fields.OrderedJSONField(null=True)),
                ("position", models.CharField(blank=True, max_length=64)),
                (
                    "waits_at",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "trouble",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("raised", "Raised"),
                            ("step_limit", "Step limit"),
                            ("time_limit", "Time limit"),
                            ("gave_up", "Gave up"),
                            ("graph_changed", "Graph changed"),
                            ("written_elsewhere", "Written elsewhere"),
                            ("retrying", "Retrying"),
                            ("stale", "Stale"),
                            ("parked", "Parked"),
                        ],
                        max_length=24,
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                (
                    "held_by",
                    models.CharField(
                        blank=True, choices=[("stop", "Stop"), ("stage", "Stage"), ("parked", "Parked")], max_length=8
                    ),
                ),
                ("refusals", models.PositiveSmallIntegerField(default=0)),
                ("outcome_unknown", models.BooleanField(default=False)),
                ("needs_reading", models.BooleanField(default=False)),
                ("remote_updated_at", models.DateTimeField(null=True)),
                ("wake_at", models.DateTimeField(null=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("misses", models.PositiveSmallIntegerField(default=0)),
                ("retries", models.PositiveSmallIntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("pruned_at", models.DateTimeField(null=True)),
                ("erased_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="threads", to="reviews.agent"
                    ),
                ),
                (
                    "forked_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="forks",
                        to="reviews.thread",
                    ),
                ),
                (
                    "requested_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.team"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("input", "Input"),
                            ("continue", "Continue"),
                            ("ask_again", "Ask again"),
                            ("fork", "Fork"),
                        ],
                        default="input",
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("queued", "Queued"), ("begun", "Begun"), ("done", "Done"), ("dropped", "Dropped")],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("input", reviews.models.fields.OrderedJSONField(null=True)),
                ("position", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField()),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="reviews.thread"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="receipt",
            name="thread",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="receipts", to="reviews.thread"
            ),
        ),
        migrations.AddField(
            model_name="pause",
            name="thread",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="pauses", to="reviews.thread"
            ),
        ),
        migrations.CreateModel(
            name="Alarm",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("unapproved_effect", "Unapproved effect"),
                            ("unverified_outcome", "Unverified outcome"),
                            ("demotion", "Demotion"),
                            ("no_manager", "No manager"),
                            ("override_rate", "Override rate"),
                            ("damaged_log", "Damaged log"),
                        ],
                        max_length=24,
                    ),
                ),
                ("text", models.TextField()),
                ("raised_at", models.DateTimeField()),
                ("cleared_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.agent"
                    ),
                ),
                (
                    "cleared_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alarms",
                        to="reviews.thread",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("hash", models.CharField(max_length=64, unique=True)),
                ("hint", models.CharField(max_length=12, verbose_name="starts with")),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "only_agents",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=200), blank=True, default=list, size=None
                    ),
                ),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "verbose_name": "API token",
                "ordering": ["-created_at"],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="treehead",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="4904a11f4667dcab766bd62c88a914f96e3fbfcb",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_d94b4",
                    table="reviews_treehead",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="treehead",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="4e696253545366366b186370198ae7e8147907b8",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_de835",
                    table="reviews_treehead",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="uncounted",
            name="review",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.review",
            ),
        ),
        migrations.AddField(
            model_name="unsealed",
            name="receipt",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="unsealed", to="reviews.receipt"
            ),
        ),
        migrations.AddConstraint(
            model_name="checklistitem",
            constraint=models.UniqueConstraint(fields=("checklist", "key"), name="check_key_unique"),
        ),
        migrations.AddIndex(
            model_name="details",
            index=models.Index(django.db.models.functions.text.Upper("customer"), name="details_customer"),
        ),
        migrations.AddIndex(
            model_name="details",
            index=models.Index(condition=models.Q(("amount__isnull", False)), fields=["amount"], name="details_amount"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="details",
            trigger=pgtrigger.compiler.Trigger(
                name="never_rewritten",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="512785fe072ddf9421d2d3970c2957a5db07aa39",
                    operation="UPDATE",
                    pgid="pgtrigger_never_rewritten_d89d8",
                    table="reviews_details",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="details",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="d781f8555ef2d3a2a849bbe1836b5083432b75b6",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_376de",
                    table="reviews_details",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="erased",
            name="by",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.receipt"
            ),
        ),
        migrations.AddIndex(
            model_name="dispatch",
            index=models.Index(condition=models.Q(("ring_at__isnull", False)), fields=["ring_at"], name="dispatch_due"),
        ),
        migrations.AddIndex(
            model_name="dispatch",
            index=models.Index(
                condition=models.Q(("cause", ""), _negated=True), fields=["created_at"], name="dispatch_failing"
            ),
        ),
        migrations.AddConstraint(
            model_name="dispatch",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("address", None), ("person__isnull", False)),
                    models.Q(("address__isnull", False), ("person", None)),
                    _connector="OR",
                ),
                name="dispatch_has_one_recipient",
            ),
        ),
        migrations.AddConstraint(
            model_name="leaf",
            constraint=models.CheckConstraint(condition=models.Q(("index__gte", 0)), name="leaf_is_in_the_tree"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="leaf",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="1f5ac1a22ded4b9031998440bab319202ddfe433",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_9c601",
                    table="reviews_leaf",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="leaf",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="05e819699e00ea4a592324191b32a3fae5183d4c",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_01834",
                    table="reviews_leaf",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="legalhold",
            index=models.Index(django.db.models.functions.text.Upper("customer"), name="legal_hold_customer"),
        ),
        migrations.AddConstraint(
            model_name="modelusage",
            constraint=models.UniqueConstraint(fields=("agent", "model", "direction"), name="one_usage_each"),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("read_at", None)), fields=["person", "id"], name="notification_unread"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(condition=models.Q(("read_at", None)), fields=["path"], name="notification_path"),
        ),
        migrations.AddField(
            model_name="probe",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="probes", to="reviews.probecase"
            ),
        ),
        migrations.AddField(
            model_name="probe",
            name="person",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="probes",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="unreported",
            name="agent",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.agent"),
        ),
        migrations.AddConstraint(
            model_name="draft",
            constraint=models.UniqueConstraint(fields=("review", "person"), name="one_draft_each"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["person", "decided_at", "id"], name="decision_person"),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["decided_at"], name="decision_at"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_final", True)), fields=("review",), name="one_final_decision"
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                fields=("review", "round", "person"), name="approvals_from_different_people"
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("claim", None), ("person", None)),
                    models.Q(("claim__isnull", False), ("person__isnull", False)),
                    _connector="OR",
                ),
                name="people_decide_under_a_claim",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="a4890d8ce34815165d30c49d7c7e318c99488410",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_fbc9d",
                    table="reviews_decision",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="decision",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="0eb82befc878779123d171d758f7027df520f1a2",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_d7ca8",
                    table="reviews_decision",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(condition=models.Q(("ended_at", None)), fields=["expires_at"], name="claim_expiry"),
        ),
        migrations.AddIndex(
            model_name="claim",
            index=models.Index(fields=["person", "ended_at"], name="claim_person"),
        ),
        migrations.AddConstraint(
            model_name="claim",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("review",), name="one_live_claim"
            ),
        ),
        migrations.AddIndex(
            model_name="blindview",
            index=models.Index(condition=models.Q(("view", "")), fields=["person"], name="blind_view_awaited"),
        ),
        migrations.AddConstraint(
            model_name="blindview",
            constraint=models.UniqueConstraint(fields=("review", "person"), name="one_blind_view_each"),
        ),
        migrations.AddConstraint(
            model_name="retraining",
            constraint=models.UniqueConstraint(
                condition=models.Q(("cleared_at", None)), fields=("person",), name="one_flag_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="spend",
            constraint=models.UniqueConstraint(fields=("agent", "day"), name="one_spend_a_day"),
        ),
        migrations.AddConstraint(
            model_name="stop",
            constraint=models.UniqueConstraint(fields=("agent",), name="one_stop_each", nulls_distinct=False),
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("name"),
                name="team_name_unique",
                violation_error_message="A team has this name already.",
            ),
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.CheckConstraint(
                condition=models.Q(("days__overlap", [0, 1, 2, 3, 4, 5, 6])), name="team_works_some_day"
            ),
        ),
        migrations.AddIndex(
            model_name="secondlook",
            index=models.Index(
                condition=models.Q(("status__in", ["waiting", "disputed"])),
                fields=["status", "team", "created_at"],
                name="second_look_open",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("status", "open")),
                fields=["band", "priority", "risk", "due_at", "number"],
                name="review_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("status", "open")),
                fields=["team", "band", "priority", "risk", "due_at", "number"],
                include=("agent", "left_to_policy", "probe_for"),
                name="review_team_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("left_to_policy", False), ("probe_for", None), ("status", "open")),
                fields=["team", "created_at"],
                include=("agent",),
                name="review_team_age",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("status", "open")),
                fields=["agent", "band", "priority", "risk", "due_at", "number"],
                name="review_agent_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("escalated_at__isnull", False), ("status", "open")),
                fields=["band", "priority", "risk", "due_at", "number"],
                name="review_escalated",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("band__gt", 0), ("status", "open")),
                fields=["band", "due_at"],
                name="review_next_band",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["band", "priority", "risk", "due_at", "number"], name="review_any_status"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("status", "open"), _negated=True),
                fields=["status", "closed_at"],
                name="review_closed",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["agent", "number"], name="review_agent"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(condition=models.Q(("status", "open")), fields=["rung_at"], name="review_next_rung"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("result", ""), _negated=True),
                fields=["agent", "closed_at"],
                name="review_agent_result",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=django.contrib.postgres.indexes.GinIndex(fields=["search"], name="review_search"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(fields=("pause", "position"), name="review_position_unique"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("amount", None), ("currency", "")),
                    models.Q(("amount__isnull", False), ("currency__gt", "")),
                    _connector="OR",
                ),
                name="money_has_a_currency",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.CheckConstraint(
                condition=models.Q(("probe_for", None), models.Q(("pause", None), ("result", "")), _connector="OR"),
                name="probe_reaches_no_thread",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="snapshot_is_frozen",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (NEW."frozen" IS DISTINCT FROM (OLD."frozen") AND NEW."frozen" IS NOT NULL)',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="a27ef1fd31e08e2715719463d231b36487924080",
                    operation="UPDATE",
                    pgid="pgtrigger_snapshot_is_frozen_9f711",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="same_pause",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."pause_id" IS DISTINCT FROM (NEW."pause_id") OR OLD."position" IS DISTINCT FROM (NEW."position") OR OLD."probe_for_id" IS DISTINCT FROM (NEW."probe_for_id"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="b56930c2249c3bad3722bdb44394bb6abb37cbde",
                    operation="UPDATE",
                    pgid="pgtrigger_same_pause_9aada",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="review",
            trigger=pgtrigger.compiler.Trigger(
                name="never_reopened",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE _is_valid_transition BOOLEAN;",
                    func='SELECT CONCAT(OLD."status", \':\', NEW."status") = ANY(\'{open:decided,open:withdrawn,decided:withdrawn}\'::text[]) INTO _is_valid_transition; IF (_is_valid_transition IS FALSE AND OLD."status" IS DISTINCT FROM NEW."status") THEN RAISE EXCEPTION \'pgtrigger: Invalid transition of field "status" from "%" to "%" on table %\', OLD."status", NEW."status", TG_TABLE_NAME; ELSE RETURN NEW; END IF;',
                    hash="f441055a870f356560e414aa0ea579088e7ad341",
                    operation="UPDATE",
                    pgid="pgtrigger_never_reopened_870de",
                    table="reviews_review",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="policy",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="policy_number_unique"),
        ),
        migrations.AddConstraint(
            model_name="policy",
            constraint=models.UniqueConstraint(
                condition=models.Q(("number", None)), fields=("agent",), name="one_draft_policy"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="policy",
            trigger=pgtrigger.compiler.Trigger(
                name="published_is_immutable",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."number" IS NOT NULL)',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="5559190b5a24ef6ea9b4e811497cc21f389701b6",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_published_is_immutable_d6d7b",
                    table="reviews_policy",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="policy",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="269f321a8e5bf4ca883b202eb1be4f88ea49d657",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_99143",
                    table="reviews_policy",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="limit",
            constraint=models.UniqueConstraint(
                deferrable=django.db.models.constraints.Deferrable["DEFERRED"],
                fields=("team", "person", "currency"),
                name="one_limit_each",
            ),
        ),
        migrations.AddConstraint(
            model_name="limit",
            constraint=models.CheckConstraint(condition=models.Q(("amount__gte", 0)), name="limit_is_not_negative"),
        ),
        migrations.AddIndex(
            model_name="dayfigures",
            index=models.Index(fields=["day"], name="figures_day"),
        ),
        migrations.AddIndex(
            model_name="dayfigures",
            index=models.Index(
                condition=models.Q(("agent__isnull", False)), fields=["person", "day"], name="figures_by_agent"
            ),
        ),
        migrations.AddIndex(
            model_name="dayfigures",
            index=models.Index(condition=models.Q(("agent", None)), fields=["day"], name="figures_by_person"),
        ),
        migrations.AddConstraint(
            model_name="caplift",
            constraint=models.UniqueConstraint(fields=("person", "team", "day"), name="one_lift_a_day"),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("username"),
                name="person_name_unique",
                violation_error_message="An account has this name already.",
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["reviewer", "manager", "auditor", "admin", "service"])),
                name="known_role",
            ),
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.UniqueConstraint(
                condition=models.Q(("sso_subject", ""), _negated=True), fields=("sso_subject",), name="one_subject"
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(condition=models.Q(("wake_at__isnull", False)), fields=["wake_at"], name="thread_wake"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("trouble", ""), _negated=True), fields=["created_at", "id"], name="thread_trouble"
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["created_at", "id"], name="thread_created"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("held_by", ""), _negated=True), fields=["agent"], name="thread_held"
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(condition=models.Q(("pruned_at", None)), fields=["updated_at"], name="thread_to_prune"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(condition=models.Q(("erased_at", None)), fields=["updated_at"], name="thread_to_expire"),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(fields=["subject"], name="thread_subject"),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(fields=("agent", "graph_thread_id"), name="graph_thread_unique"),
        ),
        migrations.AddConstraint(
            model_name="thread",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("idempotency_key",),
                name="thread_key_unique",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "begun")), fields=("thread",), name="one_begun_run"
            ),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["kind", "sequence"], name="receipt_kind"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["at"], name="receipt_at"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["kind", "at"], name="receipt_kind_at"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["agent", "at"], name="receipt_agent"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(
                condition=models.Q(("actor__isnull", False)), fields=["actor", "at"], name="receipt_actor"
            ),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(
                condition=models.Q(("policy__isnull", False)), fields=["policy", "at"], name="receipt_policy"
            ),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(fields=["result", "at"], name="receipt_result"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(condition=models.Q(("actor_type", "policy")), fields=["at"], name="receipt_automatic"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(
                condition=models.Q(("kind__in", ("policy", "agent", "access", "checklist", "control", "hold"))),
                fields=["at"],
                name="receipt_control",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="receipt",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="bbd133f16de1a62454a5a210678931496050573d",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_ade6f",
                    table="reviews_receipt",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="receipt",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="f9056e2f157af6ab56d15b2c505388b0b8508ee4",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_8a597",
                    table="reviews_receipt",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(
                fields=("thread", "interrupt_id", "revision"), name="pause_revision_unique"
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["waiting", "ready", "delivering"])),
                fields=("thread", "interrupt_id"),
                name="one_live_revision",
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "delivering")), fields=("thread",), name="one_delivery_at_a_time"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="pause",
            trigger=pgtrigger.compiler.Trigger(
                name="delivery_moves_forward",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    declare="DECLARE _is_valid_transition BOOLEAN;",
                    func='SELECT CONCAT(OLD."status", \':\', NEW."status") = ANY(\'{waiting:ready,waiting:superseded,waiting:stale,ready:delivering,ready:superseded,ready:stale,delivering:applied,delivering:superseded,delivering:stale,delivering:failed,failed:delivering,failed:stale}\'::text[]) INTO _is_valid_transition; IF (_is_valid_transition IS FALSE AND OLD."status" IS DISTINCT FROM NEW."status") THEN RAISE EXCEPTION \'pgtrigger: Invalid transition of field "status" from "%" to "%" on table %\', OLD."status", NEW."status", TG_TABLE_NAME; ELSE RETURN NEW; END IF;',
                    hash="6ed55ff20888d9a4576500fe0c3c44fbb7be743c",
                    operation="UPDATE",
                    pgid="pgtrigger_delivery_moves_forward_5d494",
                    table="reviews_pause",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="pause",
            trigger=pgtrigger.compiler.Trigger(
                name="same_interrupt",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."thread_id" IS DISTINCT FROM (NEW."thread_id") OR OLD."interrupt_id" IS DISTINCT FROM (NEW."interrupt_id") OR OLD."revision" IS DISTINCT FROM (NEW."revision") OR OLD."digest" IS DISTINCT FROM (NEW."digest"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="68f4beb1d1b0ed49ff0f7d2d1d4281ff854487c4",
                    operation="UPDATE",
                    pgid="pgtrigger_same_interrupt_ac6ed",
                    table="reviews_pause",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="alarm",
            index=models.Index(condition=models.Q(("cleared_at", None)), fields=["raised_at"], name="alarm_open"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="erased",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="be162707cdce4af4d22381ecf207dadfe061225c",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_d2695",
                    table="reviews_erased",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="erased",
            trigger=pgtrigger.compiler.Trigger(
                name="never_truncated",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
                    hash="9fa1d5e29f43100e4ea76d3e2f0a2192d9cf8df8",
                    level="STATEMENT",
                    operation="TRUNCATE",
                    pgid="pgtrigger_never_truncated_87c81",
                    table="reviews_erased",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="probe",
            index=models.Index(fields=["person", "dealt_at"], name="probe_person"),
        ),
        migrations.AddIndex(
            model_name="probe",
            index=models.Index(condition=models.Q(("score", "")), fields=["dealt_at"], name="probe_open"),
        ),
    ]
