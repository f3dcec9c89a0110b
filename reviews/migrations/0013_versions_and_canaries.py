import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

import reviews.models.fields

_COPIED = (
    "graph_id",
    "is_available",
    "input_schema",
    "input_fields",
    "context_schema",
    "project",
    "checkpoint_expiry",
    "declared",
)


def add_first_versions(apps, schema_editor):
    """Each agent that we run has had one version so far, and all its threads are on that."""
    for agent in apps.get_model("reviews", "Agent").objects.filter(service=None):
        build = {name: getattr(agent, name) for name in _COPIED}
        agent.versions.create(name="1", has_been_stable=True, created_at=timezone.now(), **build)


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0012_staffing"),
    ]

    operations = [
        migrations.CreateModel(
            name="Canary",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("percent", models.PositiveSmallIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[("running", "Running"), ("rolled_back", "Rolled back"), ("released", "Released")],
                        default="running",
                        max_length=16,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("cause", models.TextField(blank=True)),
                ("message", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "canaries",
            },
        ),
        migrations.CreateModel(
            name="CanaryThread",
            fields=[
                (
                    "thread",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.thread",
                    ),
                ),
                ("percent", models.PositiveSmallIntegerField()),
                ("is_candidate", models.BooleanField()),
                ("is_pilot", models.BooleanField(default=False)),
                ("was_refused", models.BooleanField(default=False)),
                ("has_run", models.BooleanField(default=False)),
                ("has_asked", models.BooleanField(default=False)),
                ("has_failed", models.BooleanField(default=False)),
                ("has_unknown_outcome", models.BooleanField(default=False)),
                ("overridden", models.BooleanField(null=True)),
                ("overridden_though_allowed", models.BooleanField(null=True)),
                ("seconds", models.FloatField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Pilot",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("subject", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="ReleaseRequest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("percent", models.PositiveSmallIntegerField(null=True)),
                ("message", models.TextField()),
                ("requested_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("is_available", models.BooleanField(default=True, verbose_name="available")),
                ("input_schema", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("input_fields", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("context_schema", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("project", models.CharField(blank=True, editable=False, max_length=200)),
                ("checkpoint_expiry", reviews.models.fields.OrderedJSONField(editable=False, null=True)),
                ("declared", reviews.models.fields.OrderedJSONField(default=dict, editable=False)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=40)),
                ("graph_id", models.CharField(max_length=200)),
                ("assistant_id", models.CharField(blank=True, max_length=200)),
                ("has_been_stable", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField()),
                ("retired_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="stable_version",
            field=models.CharField(db_default="1", default="1", editable=False, max_length=40),
        ),
        migrations.AddField(
            model_name="thread",
            name="version",
            field=models.CharField(db_default="1", default="1", max_length=40),
        ),
        migrations.AlterField(
            model_name="alarm",
            name="kind",
            field=models.CharField(
                choices=[
                    ("unapproved_effect", "Unapproved effect"),
                    ("unverified_outcome", "Unverified outcome"),
                    ("demotion", "Demotion"),
                    ("rollback", "Rollback"),
                    ("no_manager", "No manager"),
                    ("override_rate", "Override rate"),
                    ("damaged_log", "Damaged log"),
                ],
                max_length=24,
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("status__in", ["finished", "cancelled"]), _negated=True),
                fields=["agent", "version"],
                name="thread_version",
            ),
        ),
        migrations.AddField(
            model_name="canary",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="canaries", to="reviews.agent"
            ),
        ),
        migrations.AddField(
            model_name="canary",
            name="ended_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="canary",
            field=models.ForeignKey(
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.canary",
            ),
        ),
        migrations.AddField(
            model_name="canarythread",
            name="canary",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="threads", to="reviews.canary"
            ),
        ),
        migrations.AddField(
            model_name="pilot",
            name="canary",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="pilots", to="reviews.canary"
            ),
        ),
        migrations.AddField(
            model_name="pilot",
            name="requester",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="releaserequest",
            name="agent",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="release_request", to="reviews.agent"
            ),
        ),
        migrations.AddField(
            model_name="releaserequest",
            name="requested_by",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="agent",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="versions", to="reviews.agent"
            ),
        ),
        migrations.AddField(
            model_name="releaserequest",
            name="version",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.version"
            ),
        ),
        migrations.AddField(
            model_name="canary",
            name="candidate",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.version"
            ),
        ),
        migrations.AddField(
            model_name="canary",
            name="stable",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="reviews.version"
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("agent", "name"), name="one_version_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="canary",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "running")), fields=("agent",), name="one_running_canary"
            ),
        ),
        migrations.AddConstraint(
            model_name="canary",
            constraint=models.CheckConstraint(
                condition=models.Q(("percent__in", (5, 25, 50, 100))), name="canary_is_at_a_step"
            ),
        ),
        migrations.AddConstraint(
            model_name="canary",
            constraint=models.CheckConstraint(
                condition=models.Q(("stable", models.F("candidate")), _negated=True), name="canary_has_two_versions"
            ),
        ),
        migrations.RunPython(add_first_versions, migrations.RunPython.noop),
    ]
