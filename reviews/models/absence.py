"""Absences that are planned ahead."""

from enum import StrEnum
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models

from ..domain.content import Classified
from .fields import choices
from .person import Person


class AbsenceStatus(StrEnum):
    PLANNED = "planned"
    UNDER_WAY = "under_way"
    ENDED = "ended"
    CANCELLED = "cancelled"


class Absence(models.Model):
    """Days on which someone is away. It gives no reason, and it changes only under its person's lock."""

    classified = Classified(not_content=("first_day", "last_day", "time_zone"))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="absences")
    stand_in = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    planned_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    team_ids = ArrayField(models.UUIDField(), default=list)
    """Those that the manager shared with the person. The stand-in is for these alone."""
    first_day = models.DateField()
    last_day = models.DateField()
    time_zone = models.CharField(max_length=64)
    status = models.CharField(max_length=16, choices=choices(AbsenceStatus), default=AbsenceStatus.PLANNED.value)
    changes_at = models.DateTimeField(null=True)
    """When the sweeper is to start it, or to end it. None once it is over."""

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(last_day__gte=models.F("first_day")), name="absence_has_a_day"),
            models.CheckConstraint(condition=~models.Q(stand_in=models.F("person")), name="stand_in_is_another"),
            models.UniqueConstraint(
                fields=["person"], condition=models.Q(status="under_way"), name="one_absence_under_way"
            ),
        ]
        indexes = [
            models.Index(fields=["changes_at"], condition=models.Q(changes_at__isnull=False), name="absence_due")
        ]
