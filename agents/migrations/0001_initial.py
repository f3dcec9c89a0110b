import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Customer",
            fields=[
                ("id", models.CharField(max_length=11, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("plan", models.CharField(max_length=40)),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("idempotency_key", models.CharField(max_length=100, unique=True)),
                ("kind", models.CharField(max_length=16)),
                ("description", models.CharField(max_length=200)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("service", models.CharField(max_length=20)),
                ("facts", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Invoice",
            fields=[
                ("number", models.CharField(max_length=12, primary_key=True, serialize=False)),
                ("description", models.CharField(max_length=100)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
                ("issued_on", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="Movement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
            ],
        ),
        migrations.CreateModel(
            name="Outage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("service", models.CharField(max_length=20)),
                ("failures_left", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="OutsideAccount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sort_code", models.CharField(max_length=8)),
                ("account_number", models.CharField(max_length=8)),
                ("holder", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Payee",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("nickname", models.CharField(blank=True, max_length=40)),
                ("sort_code", models.CharField(max_length=8)),
                ("account_number", models.CharField(max_length=8)),
                ("changed_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="PlanChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("old_plan", models.CharField(max_length=40)),
                ("new_plan", models.CharField(max_length=40)),
                ("changed_on", models.DateField()),
                ("prorated", models.DecimalField(decimal_places=2, max_digits=14)),
            ],
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
            ],
        ),
        migrations.CreateModel(
            name="RefundPolicy",
            fields=[
                ("version", models.PositiveSmallIntegerField(primary_key=True, serialize=False)),
                ("section", models.CharField(max_length=10)),
                ("text", models.TextField()),
                ("window_days", models.PositiveSmallIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="SanctionedName",
            fields=[
                ("listing", models.CharField(max_length=12, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Transfer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("payee", models.CharField(max_length=100)),
                ("sort_code", models.CharField(max_length=8)),
                ("account_number", models.CharField(max_length=8)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=14)),
            ],
        ),
        migrations.CreateModel(
            name="Booking",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("idempotency_key", models.CharField(max_length=100, unique=True)),
                ("kind", models.CharField(blank=True, max_length=20)),
                ("terms", models.JSONField(default=dict)),
                ("at", models.DateTimeField()),
                (
                    "customer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="bookings",
                        to="sandbox.customer",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                ("number", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                (
                    "customer",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="account",
                        to="sandbox.customer",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="entry",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="97fa5a861b7d7248061ce11f98671ab3fbcd7d2d",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_7eef5",
                    table="sandbox_entry",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="file",
            name="customer",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="files", to="sandbox.customer"
            ),
        ),
        migrations.AddField(
            model_name="invoice",
            name="customer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="invoices", to="sandbox.customer"
            ),
        ),
        migrations.AddField(
            model_name="movement",
            name="entry",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="movement", to="sandbox.entry"
            ),
        ),
        migrations.AddField(
            model_name="movement",
            name="invoice",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="movements", to="sandbox.invoice"
            ),
        ),
        migrations.AddField(
            model_name="outage",
            name="customer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sandbox.customer"
            ),
        ),
        migrations.AddConstraint(
            model_name="outsideaccount",
            constraint=models.UniqueConstraint(fields=("sort_code", "account_number"), name="one_holder"),
        ),
        migrations.AddField(
            model_name="payee",
            name="customer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="payees", to="sandbox.customer"
            ),
        ),
        migrations.AddField(
            model_name="planchange",
            name="invoice",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="plan_changes", to="sandbox.invoice"
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="account",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="postings", to="sandbox.account"
            ),
        ),
        migrations.AddField(
            model_name="posting",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="postings", to="sandbox.entry"
            ),
        ),
        migrations.AddField(
            model_name="transfer",
            name="account",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="transfers", to="sandbox.account"
            ),
        ),
        migrations.AddField(
            model_name="transfer",
            name="entry",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="transfer", to="sandbox.entry"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="booking",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="30f02f25f1f21ca288af14c14c848d19c05b4256",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_34b5b",
                    table="sandbox_booking",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=models.UniqueConstraint(fields=("customer", "service"), name="one_file_for_each_service"),
        ),
        migrations.AddConstraint(
            model_name="movement",
            constraint=models.CheckConstraint(condition=models.Q(("amount__gt", 0)), name="movement_is_positive"),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="posting",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;",
                    hash="ac2174b3abcbc8e21aaed43704eb81483bf56d85",
                    operation="UPDATE OR DELETE",
                    pgid="pgtrigger_append_only_476e7",
                    table="sandbox_posting",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="posting",
            trigger=pgtrigger.compiler.Trigger(
                name="entry_balances",
                sql=pgtrigger.compiler.UpsertTriggerSql(
                    constraint="CONSTRAINT",
                    func="\n                    IF (SELECT sum(amount) FROM sandbox_posting WHERE entry_id = NEW.entry_id) <> 0 THEN\n                        RAISE EXCEPTION 'The entry does not balance';\n                    END IF;\n                    RETURN NULL;\n                ",
                    hash="6db309a2e93430bc2b25b1545d9a3822085d58a6",
                    operation="INSERT",
                    pgid="pgtrigger_entry_balances_f2c5a",
                    table="sandbox_posting",
                    timing="DEFERRABLE INITIALLY DEFERRED",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="transfer",
            constraint=models.CheckConstraint(condition=models.Q(("amount__gt", 0)), name="transfer_is_positive"),
        ),
    ]
