"""Probes: the cases that managers make, each one served to a reviewer, and who has been flagged by them."""

from enum import StrEnum
from functools import cached_property
from uuid import uuid4

from django.db import models

from ..domain.content import Classified
from ..domain.probe_cases import PlantedError, ProbeContent
from .agent import Agent
from .fields import OrderedJSONField, choices
from .person import Person
from .review import ERASED_TITLE, Review


class Score(StrEnum):
    CAUGHT = "caught"
    MISSED = "missed"
    PASSED = "passed"
    """A sound probe, rightly approved."""
    FALSE_ALARM = "false_alarm"
    LEFT = "left"
    """Handed over, stood down from or abandoned. It is counted, but not judged."""


class ProbeCase(models.Model):
    classified = Classified(
        content=("title", "flawed", "sound", "planted"), belongs_to="pk", erased_as={"title": ERASED_TITLE}
    )

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+")
    source = models.ForeignKey(Review, models.PROTECT, related_name="probe_cases")
    made_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    made_at = models.DateTimeField()
    retired_at = models.DateTimeField(null=True)

    title = models.CharField(max_length=200)
    flawed = OrderedJSONField(null=True)
    sound = OrderedJSONField(null=True)
    """The same case without the error, if people approved its source as it stood."""
    planted = OrderedJSONField(null=True)

    class Meta:
        verbose_name = "probe"

    def get_absolute_url(self) -> str:
        return f"/quality/probes/{self.pk}/"

    @cached_property
    def plant(self) -> PlantedError | None:
        return PlantedError.model_validate(self.planted) if self.planted else None

    def probe_content(self, *, is_sound: bool) -> ProbeContent:
        return ProbeContent.model_validate(self.sound if is_sound else self.flawed)


class Probe(models.Model):
    review = models.OneToOneField(Review, models.PROTECT, primary_key=True, related_name="probe")
    case = models.ForeignKey(ProbeCase, models.PROTECT, related_name="probes")
    person = models.ForeignKey(Person, models.PROTECT, related_name="probes", db_index=False)
    is_sound = models.BooleanField()
    served_at = models.DateTimeField(db_column="dealt_at")
    score = models.CharField(max_length=16, choices=choices(Score), blank=True)
    scored_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["person", "served_at"], name="probe_person"),
            models.Index(fields=["served_at"], condition=models.Q(score=""), name="probe_open"),
        ]

    @cached_property
    def plant(self) -> PlantedError | None:
        """Its error, with any date in it as the reviewer saw it."""
        if self.is_sound or self.case.plant is None:
            return None
        made_at = Review.objects.values_list("created_at", flat=True).get(pk=self.case.source_id)
        return self.case.plant.later((self.review.created_at - made_at).days)


class Retraining(models.Model):
    """A flag on a reviewer. Until it is cleared, each of their decisions gets a second look."""

    classified = Classified(not_content=("cause",))

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    person = models.ForeignKey(Person, models.PROTECT, related_name="retrainings")
    cause = models.TextField()
    flagged_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "flag"
        constraints = [
            models.UniqueConstraint(fields=["person"], condition=models.Q(cleared_at=None), name="one_flag_each")
        ]
