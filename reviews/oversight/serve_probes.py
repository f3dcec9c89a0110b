"""Serving a probe in place of the top review."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q

from ..domain.urgency import band_at
from ..models import Person, Probe, ProbeCase, Review
from ..routing.compose import compose_review
from ..rules.surroundings import with_pending_calls
from ..rules.valuation import valued
from . import chance
from .queries.probe_routes import ProbeRouter, findings_for
from .queries.probes import fresh_cases, results_of

_MOST_TRIED = 20
_JITTER_SECONDS = 60
_LEEWAY = timedelta(minutes=5)


def serve_probe(top: Review, person: Person, now: datetime, *, matching: Q) -> Review | None:
    """Save a probe that could pass for `top`, or return None if no case fits. Cases of its agent are tried first."""
    wants_sound = results_of(person).wants_sound(chance.dice())
    for is_sound in (wants_sound, not wants_sound):
        found = list(fresh_cases(person, now, is_sound=is_sound).order_by("made_at").values_list("pk", "agent"))
        chance.dice().shuffle(found)
        for case_id, _ in sorted(found, key=lambda case: case[1] != top.agent_id)[:_MOST_TRIED]:
            case = ProbeCase.objects.select_related("agent__policy").filter(pk=case_id, retired_at=None).first()
            if case is None:
                continue
            review = _stand_in(case, top, person, is_sound=is_sound, now=now)
            # Locked, so that an erasure of its source cannot miss the probe. Waiting could deadlock.
            in_use = ProbeCase.objects.select_for_update(no_key=True, skip_locked=True).filter(retired_at=None)
            if review and in_use.filter(pk=case_id).values("pk") and _saved_if(review, matching):
                Probe.objects.create(review=review, case=case, person=person, is_sound=is_sound, served_at=now)
                return review
    return None


def _saved_if(review: Review, matching: Q) -> bool:
    """Save a probe, unless it would stand out by not matching the filter that the person works under."""
    with transaction.atomic():
        review.save(force_insert=True)
        is_a_match = Review.objects.filter(matching, pk=review.pk).exists()
        transaction.set_rollback(not is_a_match)
    return is_a_match


def _stand_in(case: ProbeCase, top: Review, person: Person, *, is_sound: bool, now: datetime) -> Review | None:
    """The case as today's policy would route it, as urgent as `top`. None if it could not have come up just now."""
    policy = case.agent.policy
    router = ProbeRouter()
    assert policy is not None
    routed = router.routed(case, is_sound=is_sound)
    if routed.team_id != top.team_id or not router.suits(routed, person):
        return None
    opened_at = top.created_at - timedelta(seconds=chance.dice().uniform(0, _JITTER_SECONDS))
    made_at, requester_id = Review.objects.values_list("created_at", "requested_by").get(pk=case.source_id)
    content = routed.probe_content.later(opened_at - made_at)
    context = dict(content)
    asked = with_pending_calls(context.pop("proposal"), context["conversation"])
    review = compose_review(
        asked,
        findings_for(case, valued(asked, policy.terms.amounts), content, now=now),
        routed.ruling,
        agent=case.agent,
        policy=policy,
        can_say_no=True,
        context=context,
        is_probe=True,
        now=opened_at,
    )
    if case.plant and case.plant.check not in {check.id for check in review.snapshot.checklist}:
        return None
    review.probe_for = person
    review.number = top.number
    # Nobody is given what they asked for themselves.
    review.requested_by_id = top.requested_by_id if requester_id == person.pk else requester_id
    review.escalation_step = ""
    review.escalation_step_at = None
    review.band = band_at(now, due_at=review.due_at)
    # The queue is ordered by these, and one that was much longer overdue would have been escalated.
    is_in_place = (review.band, review.priority, review.risk) == (
        band_at(now, due_at=top.due_at),
        top.priority,
        top.risk,
    )
    return review if is_in_place and review.due_at > min(now, top.due_at - _LEEWAY) else None
