import uuid

import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import reviews.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0013_versions_and_canaries"),
    ]

    operations = [
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("criteria", reviews.models.fields.OrderedJSONField()),
                ("guidance", models.TextField(blank=True)),
                ("prompt", models.TextField()),
                ("model", models.CharField(max_length=200)),
                ("url", models.CharField(max_length=500)),
                ("api_key_variable", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField()),
                ("is_current", models.BooleanField(default=True)),
                ("is_on", models.BooleanField(default=False)),
                ("was_trusted", models.BooleanField(default=False)),
                ("fault", models.CharField(blank=True, max_length=400)),
                ("resting_until", models.DateTimeField(null=True)),
                (
                    "proposed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.person",
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="judges",
                        to="reviews.agent",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JudgeScore",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("asking", "Asking"),
                            ("scored", "Scored"),
                            ("late", "Late"),
                            ("malformed", "Malformed"),
                            ("too_long", "Too long"),
                            ("failed", "Failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("scores", reviews.models.fields.OrderedJSONField(null=True)),
                ("length", models.PositiveIntegerField()),
                ("attempts", models.PositiveSmallIntegerField(default=1)),
                ("asked_at", models.DateTimeField()),
                ("acted_at", models.DateTimeField(null=True)),
                ("approvals", models.PositiveSmallIntegerField(default=1)),
                (
                    "checked_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.policy",
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="scores",
                        to="reviews.judge",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="judge_scores", to="reviews.review"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JudgeRating",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("ratings", reviews.models.fields.OrderedJSONField(null=True)),
                ("rated_at", models.DateTimeField(null=True)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "score",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rating", to="reviews.judgescore"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScoresSeen",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                    "review",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.review",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="judge_number_unique"),
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)), fields=("agent",), name="one_current_judge"
            ),
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.CheckConstraint(
                condition=models.Q(("is_current", True), ("is_on", False), _connector="OR"),
                name="replaced_judge_is_off",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="judge",
            trigger=pgtrigger.compiler.Trigger(
                name="same_judge",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."agent_id" IS DISTINCT FROM (NEW."agent_id") OR OLD."criteria" IS DISTINCT FROM (NEW."criteria") OR OLD."prompt" IS DISTINCT FROM (NEW."prompt") OR OLD."model" IS DISTINCT FROM (NEW."model") OR OLD."url" IS DISTINCT FROM (NEW."url"))',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="4d063d64ca56e478bbcb66f309944d09d471b934",
                    operation="UPDATE",
                    pgid="pgtrigger_same_judge_b6287",
                    table="reviews_judge",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddIndex(
            model_name="judgescore",
            index=models.Index(fields=["judge", "status", "asked_at"], name="judge_score_status"),
        ),
        migrations.AddConstraint(
            model_name="judgescore",
            constraint=models.UniqueConstraint(fields=("judge", "review"), name="one_score_for_a_review"),
        ),
        migrations.AddConstraint(
            model_name="judgescore",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("scores__isnull", False), ("status", "scored")),
                    models.Q(models.Q(("status", "scored"), _negated=True), ("scores", None)),
                    _connector="OR",
                ),
                name="only_a_sound_reply_scores",
            ),
        ),
        migrations.AddIndex(
            model_name="judgerating",
            index=models.Index(fields=["rated_at"], name="judge_rating_time"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="judgerating",
            trigger=pgtrigger.compiler.Trigger(
                name="rating_is_final",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."rated_at" IS NOT NULL)',
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;",
                    hash="47ea95a974de3734387c5296a71f30647091808c",
                    operation="UPDATE",
                    pgid="pgtrigger_rating_is_final_c9bdd",
                    table="reviews_judgerating",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="scoresseen",
            constraint=models.UniqueConstraint(fields=("person", "review"), name="scores_seen_once"),
        ),
    ]
