import uuid

import django.db.models.deletion
import django.db.models.functions.datetime
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import reviews.models.fields

# Events' ids must go on rising after a crash, which would reset an unlogged sequence.
UNLOGGED = """
    ALTER TABLE reviews_historyrequest SET UNLOGGED;
    ALTER TABLE reviews_threadevent SET UNLOGGED;
    ALTER SEQUENCE reviews_threadevent_id_seq SET LOGGED;
"""
# Each project now has its own part of the store. What is there already belongs to the agents that are.
ONE_STORE_SO_FAR = """
    UPDATE reviews_agent SET store = 'first' WHERE server_id IS NULL;
    DO $$ BEGIN
        IF to_regclass('store') IS NOT NULL THEN
            UPDATE store SET prefix = '~first.' || prefix;
        END IF;
    END $$;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0008_plain_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField()),
                ("paused_at", models.DateTimeField(null=True)),
                ("cancelled_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name_plural": "batches",
            },
        ),
        migrations.CreateModel(
            name="HistoryRequest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("limit", models.PositiveIntegerField()),
                ("reply", models.BinaryField(null=True)),
                ("asked_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "thread",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="reviews.thread",
                    ),
                ),
                ("token", models.UUIDField()),
                ("precedence", models.PositiveSmallIntegerField()),
                ("holder", models.BigIntegerField()),
                ("host", models.TextField()),
                ("pid", models.IntegerField()),
                ("renewed_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.CreateModel(
            name="ThreadEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=16)),
                ("data", reviews.models.fields.OrderedJSONField()),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
        ),
        migrations.AddField(
            model_name="agent",
            name="checkpoint_expiry",
            field=reviews.models.fields.OrderedJSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="agent",
            name="context_schema",
            field=reviews.models.fields.OrderedJSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="agent",
            name="project",
            field=models.CharField(blank=True, editable=False, max_length=200),
        ),
        migrations.AddField(
            model_name="agent",
            name="store",
            field=models.CharField(blank=True, editable=False, max_length=32),
        ),
        migrations.AddField(
            model_name="heartbeat",
            name="projects",
            field=reviews.models.fields.OrderedJSONField(default=list),
        ),
        migrations.AddField(
            model_name="thread",
            name="cancelling",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="configurable",
            field=reviews.models.fields.OrderedJSONField(default=dict),
        ),
        migrations.AddField(
            model_name="thread",
            name="context",
            field=reviews.models.fields.OrderedJSONField(null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="is_streamed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="thread",
            name="precedence",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="thread",
            name="reference",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="thread",
            name="trimmed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="thread",
            name="held_by",
            field=models.CharField(
                blank=True,
                choices=[("stop", "Stop"), ("stage", "Stage"), ("parked", "Parked"), ("batch", "Batch")],
                max_length=8,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="thread",
            trigger=pgtrigger.compiler.Trigger(
                name="announce_change",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    condition='WHEN (OLD."status" IS DISTINCT FROM (NEW."status") OR (NEW."wake_at" IS NULL AND OLD."wake_at" IS NOT NULL))',
                    func="\n    IF NEW.status <> OLD.status AND NEW.batch_id IS NULL THEN\n        INSERT INTO reviews_threadevent (thread_id, kind, data)\n        VALUES (NEW.id, 'status', json_build_object('status', NEW.status));\n    END IF;\n    PERFORM pg_notify('merehaven_threads', NEW.id::text);\n    RETURN NULL;\n",
                    hash="193ea64360ec5f4a084f9ab65d2d82e93d8d6415",
                    operation="UPDATE",
                    pgid="pgtrigger_announce_change_fd481",
                    table="reviews_thread",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="agent",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="batches", to="reviews.agent"
            ),
        ),
        migrations.AddField(
            model_name="thread",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="threads",
                to="reviews.batch",
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("reference", ""), _negated=True), fields=["reference"], name="thread_reference"
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("batch__isnull", False)), fields=["batch", "status"], name="thread_batch"
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("wake_at__isnull", False)),
                fields=["agent", "precedence", "wake_at"],
                name="thread_due",
            ),
        ),
        migrations.AddField(
            model_name="historyrequest",
            name="thread",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.thread",
            ),
        ),
        migrations.AddField(
            model_name="lease",
            name="agent",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.agent",
            ),
        ),
        migrations.AddField(
            model_name="threadevent",
            name="thread",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="events",
                to="reviews.thread",
            ),
        ),
        migrations.RunSQL(UNLOGGED, migrations.RunSQL.noop),
        migrations.RunSQL(ONE_STORE_SO_FAR, migrations.RunSQL.noop),
    ]
