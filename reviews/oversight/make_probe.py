"""Making and retiring the cases that probes are served from."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import get_visible, require, reviews_for
from ..core.locks import lock_review
from ..core.messages import check_message
from ..core.receipts import append
from ..domain.errors import Conflict, Invalid
from ..domain.probe_cases import ProbeContent
from ..domain.proposals import DecisionType
from ..domain.roles import MANAGERS
from ..domain.values import require_exact
from ..domain.words import shorten
from ..erasure.personal_details import replacing
from ..models import DecidedBy, Person, ProbeCase, ReceiptKind
from .planting import disguised, planted
from .queries.probes import cases_for, why_not_source


@dataclass(frozen=True, kw_only=True)
class ProbeRequest:
    field: str
    value: str
    check: str
    explanation: str = ""
    replacements: Mapping[str, str]


def draft_probe(*, review_id: UUID, recipe: ProbeRequest, by: Person, now: datetime) -> ProbeCase:
    """Build an unsaved probe case from a past review."""
    require(by, MANAGERS)
    source = get_visible(reviews_for(by), review_id)
    if reason := why_not_source(source):
        raise Conflict(reason)
    check_message(recipe.explanation)
    require_exact([recipe.value, dict(recipe.replacements)], field="value")
    if recipe.check not in {check.id for check in source.snapshot.checklist}:
        raise Invalid.at("check", "Choose the check that should catch it.")
    sound = disguised(ProbeContent.of(source.snapshot, source.subject), recipe.replacements)
    # The manager wrote these while looking at the real details.
    value, explanation = map(replacing(recipe.replacements), (recipe.value, recipe.explanation))
    flawed, plant = planted(sound, key=recipe.field, text=value, check=recipe.check, explanation=explanation)
    was_right = source.result == DecisionType.APPROVE and source.decided_by == DecidedBy.PEOPLE
    return ProbeCase(
        agent=source.agent,
        source=source,
        made_by=by,
        made_at=now,
        title=shorten(flawed.proposal.title, 200),
        flawed=flawed.as_json(),
        sound=sound.as_json() if was_right else None,
        planted=plant.as_json(),
    )


def make_probe(*, review_id: UUID, recipe: ProbeRequest, by: Person, now: datetime) -> ProbeCase:
    require(by, MANAGERS)
    with transaction.atomic():
        lock_review(review_id, viewer=by)  # Or an erasure could miss it.
        case = draft_probe(review_id=review_id, recipe=recipe, by=by, now=now)
        case.save(force_insert=True)
        details = {"change": "made", "case": case.pk, "source": review_id}
        append(ReceiptKind.PROBE, f"Made a probe from {case.source}", details, by=by, at=now, agent_id=case.agent_id)
    return case


def retire_probe(*, case_id: UUID, by: Person, now: datetime) -> None:
    require(by, MANAGERS)
    with transaction.atomic():
        case = get_visible(cases_for(by), case_id)
        if ProbeCase.objects.filter(pk=case_id, retired_at=None).update(retired_at=now):
            summary = f"Retired the probe made from {case.source}"
            details = {"change": "retired", "case": case_id}
            append(ReceiptKind.PROBE, summary, details, by=by, at=now, agent_id=case.agent_id)
