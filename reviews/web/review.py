"""The review screen, and everything that can be done from it."""

from dataclasses import replace
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.html import format_html

from ..domain.blind import View
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.forms import FormData
from ..domain.proposals import DecisionType
from ..domain.roles import DECIDERS, STAFF, Role
from ..domain.statuses import status_of
from ..models import Decision, Person, Review, ReviewStatus, Team
from ..operations import assign, claim
from ..operations.decide import PAST_TENSE, decide
from ..operations.unveil import record_view
from ..pages import Request, page, posted_id, wants_part
from ..queries.access import strict_teams
from ..queries.cases import Case, case_of
from ..queries.eligibility import fit_members
from ..queries.probes import why_not_source
from .decision_form import DecisionForm, Panel, posted_fields
from .holding import seconds_left
from .queue import to_next_review


class RejectionForm(DecisionForm):
    """The form of a review that can only be rejected just now, so that an edit is shut off like an approval."""

    def __init__(self, review: Review, data: FormData | None, *, errors: dict[str, str]) -> None:
        super().__init__(review, data)
        self.errors = errors
        self.edit = None

    @property
    def panels(self) -> list[Panel]:
        return [replace(panel, releases=panel.type != DecisionType.REJECT) for panel in super().panels]


def _kept_fields(case: Case) -> list[tuple[str, str]]:
    """The draft's fields that such a form does not show. They are sent back hidden, or saving would lose them."""
    if not (case.can_only_be_rejected and case.draft):
        return []
    shown = ("type", "checklist.", "message.reject", "reason.reject")
    return [(name, text) for name, texts in case.draft.fields.items() if not name.startswith(shown) for text in texts]


@page(STAFF)
def review(request: Request, review_id: UUID) -> HttpResponse:
    case = case_of(review_id, request.user, timezone.now())
    if wants_part(request) and case.review.closed_at and not case.review.is_probe:
        return render(request, "review/outcome.html", {"case": case, "review": case.review})
    return _render(request, case, DecisionForm(case.review, case.draft.fields if case.draft else None))


def _render(request: Request, case: Case, form: DecisionForm, *, refusal: str = "", status: int = 200) -> HttpResponse:
    found, current = case.review, case.review.current
    is_manager, is_revealed = request.user.role == Role.MANAGER, found.closed_at or request.user.role != Role.REVIEWER
    may_manage = is_manager and found.status == ReviewStatus.OPEN
    fit = fit_members(found) if may_manage else []
    if case.can_only_be_rejected:
        form = RejectionForm(found, case.draft.fields if case.draft else None, errors=form.errors)
    context = {
        "case": case,
        "review": found,
        "snapshot": current,
        "proposal": current.proposal,
        "form": form,
        "refusal": refusal,
        "kept_fields": _kept_fields(case),
        "seconds_left": seconds_left(case),
        "may_manage": may_manage,
        "may_let_go": found.team_id not in strict_teams(request.user),
        "may_make_probe": is_manager and not why_not_source(found),
        "probe": found.probe if found.is_probe and is_revealed else None,
        "teams": Team.objects.all(),
        "colleagues": fit if may_manage else _teammates(found, request.user),
        "is_stranded": may_manage and not case.is_idle and len(fit) < found.approvals_needed - len(found.approvers),
    }
    template = "blind" if case.is_blind else "review" if found.frozen else "erased"
    return render(request, f"review/{template}.html", context, status=status)


def _teammates(review: Review, me: Person) -> QuerySet[Person]:
    """One query. Whether the one chosen is within their limit is checked on handing over."""
    barred = [me.pk, review.requested_by_id or me.pk, *review.approvers, *review.stood_down]
    return review.team.members.filter(role__in=DECIDERS, is_active=True, is_away=False).exclude(pk__in=barred)


@page(DECIDERS, "POST")
def take(request: Request, review_id: UUID) -> HttpResponse:
    try:
        claim.claim(review_id=review_id, by=request.user, now=timezone.now())
    except (Conflict, NotAllowed) as refusal:
        messages.warning(request, str(refusal))
    return redirect("review", review_id)


@page(DECIDERS, "GET", "POST")
def submit(request: Request, review_id: UUID) -> HttpResponse:
    """The form has several buttons. Whichever was pressed, the draft is saved first."""
    if request.method == "GET":  # A refusal leaves the browser at this address.
        return redirect("review", review_id)
    now, by, fields = timezone.now(), request.user, posted_fields(request.POST)
    if "claim" in request.POST:
        claim.save_draft(review_id=review_id, fields=fields, by=by, now=now)
    form = DecisionForm(case_of(review_id, by, now).review, fields)
    try:
        return _act(request, review_id, form)
    except (Invalid, Conflict, NotAllowed) as refusal:
        is_about_fields = (
            isinstance(refusal, Invalid) and refusal.fields and request.POST.get("intent", "").startswith("decide")
        )
        if is_about_fields and isinstance(refusal, Invalid):
            form.show(refusal.fields)
        case = case_of(review_id, by, timezone.now())
        return _render(request, case, form, refusal="" if is_about_fields else str(refusal), status=status_of(refusal))


def _act(request: Request, review_id: UUID, form: DecisionForm) -> HttpResponse:
    now, by, token = timezone.now(), request.user, posted_id(request, "claim")
    intent = request.POST.get("intent", "")
    if intent in ("decide", "decide_and_next"):
        decision, _ = decide(review_id=review_id, token=token, submission=form.submission(), by=by, now=now)
        return _after_deciding(request, decision, go_on=intent == "decide_and_next")
    if intent == "view":
        _record_view(request, review_id)
        return redirect("review", review_id)
    if intent in ("release", "skip"):
        left = claim.release(review_id=review_id, token=token, skip=intent == "skip", by=by, now=now)
        messages.info(request, f"{left} is back in the queue. Your draft is saved.")
        return to_next_review(request) if intent == "skip" else redirect("queue")
    note = request.POST.get(f"note_{intent}", "").strip()
    if intent in ("escalate", "hand_over", "stand_down"):
        passed, text = _pass_on(request, review_id, intent, note)
        if passed.is_probe:
            return redirect(passed)
        messages.info(request, text)
        return redirect("queue")
    if intent == "comment":
        assign.comment(review_id=review_id, message=note, by=by, now=now)
    else:
        claim.claim(review_id=review_id, by=by, now=now)
    return redirect("review", review_id)


def _after_deciding(request: Request, decision: Decision, *, go_on: bool) -> HttpResponse:
    decided = decision.review
    if decided.team_id not in request.user.team_ids:
        messages.success(request, f"As edited, {decided} is for {decided.team} to approve.")
        return to_next_review(request) if go_on else redirect("queue")
    if not go_on or decided.is_probe:  # What was planted is shown before anything else.
        return redirect(decided)
    said = PAST_TENSE[DecisionType(decision.type)] + ", and waiting for someone else to agree" * (not decision.is_final)
    link = format_html('{}: {}. <a href="{}">See what became of it</a>', said, decided, decided.get_absolute_url())
    messages.success(request, link, extra_tags="html")
    return to_next_review(request)


def _record_view(request: Request, review_id: UUID) -> None:
    given = request.POST
    if given.get("view") not in list(View):
        raise Invalid("Choose what you would do.")
    record_view(
        review_id=review_id,
        token=posted_id(request, "claim"),
        view=View(given.get("view", "")),
        amount=given.get("amount", ""),
        message=given.get("note_view", "").strip(),
        by=request.user,
        now=timezone.now(),
    )


def _pass_on(request: Request, review_id: UUID, intent: str, note: str) -> tuple[Review, str]:
    now, by, token = timezone.now(), request.user, posted_id(request, "claim")
    if intent == "stand_down":
        left = assign.stand_down(review_id=review_id, message=note, by=by, now=now)
        return left, f"You have stood down from {left}."
    if intent == "escalate":
        left = assign.escalate(review_id=review_id, token=token, message=note, by=by, now=now)
        return left, f"{left} is with the managers of {left.team}."
    to = Person.objects.filter(pk=posted_id(request, "note_to")).first()
    if to is None:
        raise Invalid("Choose whom to hand it to.")
    left = assign.hand_over(review_id=review_id, token=token, to=to, message=note, by=by, now=now)
    return left, f"{left} is with {to}."
