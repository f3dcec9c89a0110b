import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import reviews.models.fields
import reviews.models.staffing


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0011_workbench"),
    ]

    operations = [
        migrations.CreateModel(
            name="Absence",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "team_ids",
                    django.contrib.postgres.fields.ArrayField(base_field=models.UUIDField(), default=list, size=None),
                ),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("time_zone", models.CharField(max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("planned", "Planned"),
                            ("under_way", "Under way"),
                            ("ended", "Ended"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="planned",
                        max_length=16,
                    ),
                ),
                ("changes_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="CountedDay",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("calendars", models.CharField(max_length=64)),
                ("counted_at", models.DateTimeField()),
                ("is_settled", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="StaffingDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                (
                    "arrivals",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(), default=reviews.models.staffing.every_hour, size=None
                    ),
                ),
                (
                    "decisions",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(), default=reviews.models.staffing.every_hour, size=None
                    ),
                ),
                ("decided", models.PositiveIntegerField(default=0)),
                ("seconds_held", models.PositiveBigIntegerField(default=0)),
                ("on_time", models.PositiveIntegerField(default=0)),
                ("timed_out", models.PositiveIntegerField(default=0)),
                ("withdrawn", models.PositiveIntegerField(default=0)),
                ("claim_waits", reviews.models.fields.OrderedJSONField(default=dict)),
                ("decision_waits", reviews.models.fields.OrderedJSONField(default=dict)),
                ("deadlines", reviews.models.fields.OrderedJSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="StaffingTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("days", models.PositiveSmallIntegerField()),
                ("counted_at", models.DateTimeField()),
                ("arrivals", models.PositiveIntegerField(default=0)),
                ("decisions", models.PositiveIntegerField(default=0)),
                ("closed", models.PositiveIntegerField(default=0)),
                ("on_time", models.PositiveIntegerField(default=0)),
                ("withdrawn", models.PositiveIntegerField(default=0)),
                ("claim_median", models.PositiveIntegerField(null=True)),
                ("claim_p90", models.PositiveIntegerField(null=True)),
                ("decision_median", models.PositiveIntegerField(null=True)),
                ("decision_p90", models.PositiveIntegerField(null=True)),
                (
                    "ages",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveIntegerField(), default=list, size=None
                    ),
                ),
                ("overdue", models.PositiveIntegerField(default=0)),
                ("missing", models.PositiveIntegerField(default=0)),
                ("on_hold", models.PositiveIntegerField(default=0)),
                ("oldest_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="WeeklySummary",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("last_week", models.DateField()),
            ],
        ),
        migrations.AddField(
            model_name="dispatch",
            name="body",
            field=models.TextField(blank=True, db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="review",
            name="missed_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviews.team",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["created_at"], name="review_arrived"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("undeclared", ""), _negated=True),
                fields=["agent", "undeclared", "number"],
                name="review_undeclared",
            ),
        ),
        migrations.AddField(
            model_name="absence",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="absences", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="absence",
            name="planned_by",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="absence",
            name="stand_in",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="staffingday",
            name="agent",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.agent",
            ),
        ),
        migrations.AddField(
            model_name="staffingday",
            name="person",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="staffingday",
            name="team",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.team",
            ),
        ),
        migrations.AddField(
            model_name="staffingtotal",
            name="agent",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.agent",
            ),
        ),
        migrations.AddField(
            model_name="staffingtotal",
            name="person",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="staffingtotal",
            name="team",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="reviews.team",
            ),
        ),
        migrations.AddIndex(
            model_name="absence",
            index=models.Index(
                condition=models.Q(("changes_at__isnull", False)), fields=["changes_at"], name="absence_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="absence",
            constraint=models.CheckConstraint(
                condition=models.Q(("last_day__gte", models.F("first_day"))), name="absence_has_a_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="absence",
            constraint=models.CheckConstraint(
                condition=models.Q(("stand_in", models.F("person")), _negated=True), name="stand_in_is_another"
            ),
        ),
        migrations.AddConstraint(
            model_name="absence",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "under_way")), fields=("person",), name="one_absence_under_way"
            ),
        ),
        migrations.AddIndex(
            model_name="staffingday",
            index=models.Index(fields=["day"], name="staffing_day"),
        ),
        migrations.AddIndex(
            model_name="staffingday",
            index=models.Index(fields=["team", "agent", "person", "day"], name="staffing_series"),
        ),
        # Keys now leave out accents and look-alike letters, so the sweeper makes them again.
        migrations.RunSQL(
            "INSERT INTO reviews_unindexed (review_id) SELECT id FROM reviews_review WHERE frozen IS NOT NULL "
            "ORDER BY status = 'open', number ON CONFLICT DO NOTHING",
            migrations.RunSQL.noop,
        ),
    ]
