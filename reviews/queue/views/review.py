"""The review screen. What its buttons do is in `submit.py`."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from ...core.access import claim_next_only_teams
from ...domain.errors import Conflict, Invalid, NotAllowed, Refusal
from ...domain.files import MAX_FILE_BYTES
from ...domain.roles import DECIDERS, STAFF, Role
from ...models import Person, Review, ReviewStatus, Team
from ...oversight.queries.probes import why_not_source
from ...routing.daily_caps import why_no_room
from ...routing.eligibility import fit_members
from ...web.evidence import EvidenceView
from ...web.pages import Request, page, wants_part
from ...web.statuses import status_of
from .. import claim
from ..discuss import askable
from ..draft_fields import Fields, notes_in
from ..forms.calls import posted_fields
from ..forms.side_forms import HOLD_LENGTHS, MANAGING, input_refused
from ..queries.cases import Case, case_of
from ..queries.turns import earlier_cases_for, turn_of
from .autosave import seconds_left
from .calls import Call, calls_on_page, checklist_of, faults_of, notes_of, show_faults
from .filtering import kept_query, to_review


@page(STAFF)
def review(request: Request, review_id: UUID) -> HttpResponse:
    case = case_of(review_id, request.user, timezone.now())
    if wants_part(request) and case.review.closed_at and not case.review.is_probe:
        number = request.GET.get("number", "")
        context = {
            "case": case,
            "review": case.review,
            "number": number.lstrip("0") if number.isdecimal() else "",
            "prefix": f"{case.review}/" if "beside" in request.GET else "",
        }
        return render(request, "queue/review/outcome.html", context)
    return review_page(request, case, {})


def review_page(
    request: Request, case: Case, sent: dict[Review, Fields], refusal: Refusal | None = None
) -> HttpResponse:
    """The page with what has just been sent from it, or else with the viewer's drafts."""
    found = case.review
    viewer = request.user
    if found.frozen is None and not case.is_blind:
        return render(request, "queue/review/erased.html", {"case": case, "review": found})
    turn = turn_of(found)
    calls = calls_on_page(case, turn, sent, viewer, timezone.now())
    own = next(call for call in calls if call.case is case)
    intent = request.POST.get("intent", "")
    if isinstance(refusal, Invalid) and intent.startswith("decide"):
        show_faults(calls)
    faults = faults_of(calls)
    typed = notes_in(case.draft.fields if case.draft else {}) | notes_in(sent.get(found, {}))
    is_revealed = found.closed_at or viewer.role != Role.REVIEWER
    context = {
        "case": case,
        "review": found,
        "snapshot": own.snapshot,
        "proposal": own.snapshot.proposal,
        "own": own,
        "calls": calls,
        "turn": turn,
        "held": [call for call in calls if call.form],
        "checks": checklist_of(calls),
        "faults": faults,
        "form_id": "decision" if case.is_mine else "aside",
        "keep": kept_query(request),
        "typed": {name: texts[-1] for name, texts in typed.items() if texts},
        "refusal": "" if faults or refusal is None else str(refusal),
        "refused_input": input_refused(intent, refusal),
        "refused_form": ("manage" if intent in MANAGING else intent) if isinstance(refusal, Invalid) else "",
        "seconds_left": seconds_left(case),
        "probe": found.probe if found.is_probe and is_revealed else None,
    }
    context |= _evidence(own, calls, viewer) | _other_people(case, viewer)
    template = "blind" if case.is_blind else "review"
    return render(request, f"queue/review/{template}.html", context, status=status_of(refusal) if refusal else 200)


def _evidence(own: Call, calls: list[Call], viewer: Person) -> dict[str, Any]:
    assert own.case is not None
    others = [call for call in calls if call is not own]
    snapshots = [own.snapshot, *(call.snapshot for call in others if call.case)]
    proposed = (call.review.snapshot.proposal.action for call in calls)
    return {
        "evidence": EvidenceView(own.review.pk, snapshots, others=[action.as_json() for action in proposed if action]),
        "duplicates": [(call, duplicate) for call in calls for duplicate in call.duplicates],
        "earlier": None if own.case.is_blind else earlier_cases_for(own.review, viewer),
        "notes": notes_of(calls),
        "set_aside": {receipt_id for call in calls if call.case for receipt_id in call.case.set_aside},
    }


def _other_people(case: Case, viewer: Person) -> dict[str, Any]:
    """What the side forms offer. The querysets run only where a form is shown."""
    found = case.review
    may_manage = viewer.role == Role.MANAGER and found.status == ReviewStatus.OPEN
    fit = fit_members(found) if may_manage else []
    return {
        "may_manage": may_manage,
        "may_let_go": found.team_id not in claim_next_only_teams(viewer),
        "may_make_probe": viewer.role == Role.MANAGER and not why_not_source(found),
        "is_stranded": may_manage and _is_stranded(case, fit),
        "teams": Team.objects.all(),
        "colleagues": fit if may_manage else _teammates(found, viewer),
        "askable": askable(found, viewer),
        "asked_of_me": viewer.enquiries.filter(review=found.pk, answered_at=None).select_related("receipt__actor"),
        "hold_lengths": list(HOLD_LENGTHS),
        "most_file_bytes": MAX_FILE_BYTES,
    }


def _is_stranded(case: Case, fit: list[Person]) -> bool:
    found = case.review
    now = timezone.now()
    able = [person for person in fit if not why_no_room(found, person, now)]
    return not case.is_idle and len(able) < found.approvals_needed - len(found.approvers)


def _teammates(review: Review, me: Person) -> QuerySet[Person]:
    """The colleagues to offer for a hand-over. Their limits are checked only on handing over."""
    barred = [me.pk, review.requested_by_id or me.pk, *review.approvers, *review.stood_down]
    return review.team.members.filter(role__in=DECIDERS, is_active=True, is_away=False).exclude(pk__in=barred)


@page(DECIDERS, "POST")
def take(request: Request, review_id: UUID) -> HttpResponse:
    now = timezone.now()
    by = request.user
    if notes := notes_in(posted_fields(request.POST)):
        claim.save_draft(review_id=review_id, fields=notes, by=by, now=now)
    try:
        claim.claim_turn(review_id=review_id, by=by, now=now)
    except (Conflict, NotAllowed) as refusal:
        messages.warning(request, str(refusal))
    return to_review(request, review_id)
