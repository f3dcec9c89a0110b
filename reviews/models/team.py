"""Teams: whose work a review is."""

from uuid import uuid4

from django.db import models
from django.db.models.functions import Lower

GENERAL = "General"


class Team(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=80)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="team_name_unique",
                violation_error_message="A team has this name already.",
            )
        ]

    def __str__(self) -> str:
        return self.name
