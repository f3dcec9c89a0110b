"""The filters of the queue that a person has saved under a name."""

from django.db import models

from ..domain.content import NOBODY, Classified
from .person import Person


class SavedView(models.Model):
    classified = Classified(content=("name", "filters"), belongs_to=NOBODY, deletes_row=True)

    person = models.ForeignKey(Person, models.PROTECT, related_name="saved_views", db_index=False)
    name = models.CharField(max_length=40)
    filters = models.JSONField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["person", "name"], name="one_view_of_a_name")]
