from typing import Any

from django.db import migrations

import reviews.models.fields

# `seconds` is one long number. Each eight digits, from the right, count the decisions that took the next of these.
_SECONDS = (*range(120), *range(120, 3600, 60), *range(3600, 13 * 3600, 3600))


def unpack_times(apps: Any, schema_editor: object) -> None:
    for row in apps.get_model("reviews", "DayFigures").objects.exclude(seconds=0).only("seconds", "times").iterator():
        rest = int(row.seconds)
        for seconds in _SECONDS:
            rest, count = divmod(rest, 10**8)
            if count:
                row.times[str(seconds)] = count
        row.save(update_fields=["times"])


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0006_notifications_and_addresses"),
    ]

    operations = [
        migrations.AddField(
            model_name="dayfigures", name="times", field=reviews.models.fields.OrderedJSONField(default=dict)
        ),
        # Going back loses nothing for long: the scheduler counts every day afresh when it starts.
        migrations.RunPython(unpack_times, migrations.RunPython.noop),
        migrations.RemoveField(model_name="dayfigures", name="seconds"),
    ]
