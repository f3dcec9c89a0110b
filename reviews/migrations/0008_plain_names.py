"""Give a model and three fields plain names in Python. Their table, columns and indexes stay as they are."""

from django.db import migrations, models

_STEPS = [("remind", "Remind"), ("backup", "Backup"), ("escalate", "Escalate"), ("decline", "Decline")]


class Migration(migrations.Migration):
    dependencies = [("reviews", "0007_times_as_json")]

    operations = [
        migrations.AlterModelTable("ring", "reviews_ring"),
        migrations.RenameModel("Ring", "BrokerMessage"),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveIndex("review", "review_next_rung"),
                migrations.RemoveIndex("probe", "probe_person"),
                migrations.RemoveIndex("probe", "probe_open"),
                migrations.RenameField("review", "rung", "escalation_step"),
                migrations.RenameField("review", "rung_at", "escalation_step_at"),
                migrations.RenameField("probe", "dealt_at", "served_at"),
                migrations.AlterField(
                    "review",
                    "escalation_step",
                    models.CharField(blank=True, choices=_STEPS, db_column="rung", max_length=16),
                ),
                migrations.AlterField(
                    "review", "escalation_step_at", models.DateTimeField(db_column="rung_at", null=True)
                ),
                migrations.AlterField("probe", "served_at", models.DateTimeField(db_column="dealt_at")),
                migrations.AddIndex(
                    "review",
                    models.Index(
                        condition=models.Q(status="open"), fields=["escalation_step_at"], name="review_next_rung"
                    ),
                ),
                migrations.AddIndex("probe", models.Index(fields=["person", "served_at"], name="probe_person")),
                migrations.AddIndex(
                    "probe", models.Index(condition=models.Q(score=""), fields=["served_at"], name="probe_open")
                ),
            ]
        ),
    ]
