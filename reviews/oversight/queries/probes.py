"""Probe cases, and how people have done on them."""

from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Exists, Max, OuterRef, QuerySet

from ...core.access import require
from ...domain.roles import OVERSEERS, Role
from ...models import Claim, LookStatus, Person, Probe, ProbeCase, Retraining, Review, ReviewStatus, SecondLook, Stage
from ...models.probe import Score
from ...routing.turns import others_in_turn
from ..planting import why_no_probe
from ..scores import MOST_JUDGED, ProbeResults

REMEMBERED = timedelta(days=30)
"""For how long a person is taken to recognise a case."""


def cases_for(viewer: Person) -> QuerySet[ProbeCase]:
    require(viewer, OVERSEERS)
    rows = ProbeCase.objects.filter(flawed__isnull=False)
    return rows if viewer.role == Role.AUDITOR else rows.filter(source__team__in=viewer.team_ids)


def fresh_cases(person: Person, now: datetime, *, is_sound: bool = False) -> QuerySet[ProbeCase]:
    """The probe cases from the person's own teams' work, whose source they have not lately met in any form."""
    since = now - REMEMBERED
    served = Probe.objects.filter(person=person, served_at__gt=since, case__source=OuterRef("source"))
    worked = Claim.objects.filter(person=person, claimed_at__gt=since, review=OuterRef("source"))
    looks = SecondLook.objects.filter(decision__review=OuterRef("source"))
    met = Exists(served) | Exists(worked) | Exists(looks.filter(person=person))
    rows = ProbeCase.objects.filter(~met, retired_at=None, source__team__in=person.team_ids)
    rows = rows.filter(agent__is_available=True).exclude(agent__stage=Stage.INSPECT)
    doubted = Exists(looks.filter(status__in=[LookStatus.DISPUTED, LookStatus.FAULTED]))
    return rows.filter(~doubted, sound__isnull=False) if is_sound else rows


def results_of(person: Person) -> ProbeResults:
    """The scores of the person's latest probes, since a manager last cleared them."""
    scored = Probe.objects.filter(person=person).exclude(score="")
    if cleared_at := Retraining.objects.filter(person=person).aggregate(last=Max("cleared_at"))["last"]:
        scored = scored.filter(scored_at__gt=cleared_at)
    judged = scored.exclude(score=Score.LEFT).order_by("-served_at").values_list("score", flat=True)[:MOST_JUDGED]
    return replace(ProbeResults.of(list(judged)), left=scored.filter(score=Score.LEFT).count())


def flags_on(person_id: UUID) -> QuerySet[Retraining]:
    return Retraining.objects.filter(person=person_id, cleared_at=None)


def is_one_of_several(review: Review) -> bool:
    return others_in_turn(review).exists()


def why_not_source(review: Review) -> str:
    if review.frozen is None or review.is_probe:
        return f"{review} {'is a probe itself' if review.is_probe else 'has been erased'}."
    if review.status == ReviewStatus.OPEN:
        return "A probe is made from a past review, and this one is still open."
    if is_one_of_several(review):
        return "The agent asked for this together with other actions. A probe comes alone, so it would stand out."
    return why_no_probe(review.snapshot)
