"""The review screen, and everything that can be done from it."""

from dataclasses import replace
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.html import format_html

from ...core.access import claim_next_only_teams, reviews_for
from ...domain.errors import Conflict, Invalid, NotAllowed, Refusal
from ...domain.proposals import DecisionType
from ...domain.roles import DECIDERS, STAFF, Role
from ...models import Decision, Person, Review, ReviewStatus, Team
from ...models.blind_view import View
from ...oversight.blind_review import record_own_view
from ...oversight.queries.probes import why_not_source
from ...routing.daily_caps import why_no_room
from ...routing.eligibility import fit_members
from ...web.pages import Request, page, posted_id, wants_part
from ...web.statuses import status_of
from .. import assign, claim
from ..decide import PAST_TENSE, decide
from ..draft_fields import COMMENT, VERSION, Fields, decision_in, is_filled, notes_in, version_in
from ..drafts import drop_notes
from ..forms.decision import DecisionForm, Panel, posted_fields
from ..forms.from_schema import FormData
from ..forms.stale_draft import StaleDraft, is_stale
from ..queries.cases import Case, case_of
from .autosave import seconds_left
from .managing import manage
from .queue import to_next_review

_MANAGING = ("reassign", "priority", "take_back")
_SENDS = {
    "comment": (COMMENT,),
    "escalate": ("note_escalate",),
    "hand_over": ("note_hand_over", "note_to"),
    "stand_down": ("note_stand_down",),
    "view": ("view", "amount", "note_view"),
    **dict.fromkeys(_MANAGING, ("note_manage_message", "note_manage_to", "note_manage_priority")),
}
"""The inputs of each side form, by its button. They leave the draft once they have been sent."""


class RejectionForm(DecisionForm):
    """The form of a review that can only be rejected just now, so that an edit is shut off like an approval."""

    def __init__(self, review: Review, data: FormData | None, *, errors: dict[str, str]) -> None:
        super().__init__(review, data)
        self.errors = errors
        self.edit = None

    @property
    def panels(self) -> list[Panel]:
        return [replace(panel, releases=panel.type != DecisionType.REJECT) for panel in super().panels]


def _kept_fields(case: Case, decision: Fields, stale: StaleDraft | None) -> list[tuple[str, str]]:
    """The form's version, and the draft's fields that it does not show. They are sent back hidden, or would be lost."""
    kept = {VERSION: [str(case.review.round)]}
    if stale:
        kept = stale.fields
    elif case.can_only_be_rejected:
        shown = ("type", "checklist.", "message.reject", "reason.reject")
        kept = {name: texts for name, texts in decision.items() if not name.startswith(shown)} | kept
    return [(name, text) for name, texts in kept.items() for text in texts]


@page(STAFF)
def review(request: Request, review_id: UUID) -> HttpResponse:
    case = case_of(review_id, request.user, timezone.now())
    if wants_part(request) and case.review.closed_at and not case.review.is_probe:
        return render(request, "queue/review/outcome.html", {"case": case, "review": case.review})
    return _render(request, case, {})


def _render(request: Request, case: Case, sent: Fields, refusal: Refusal | None = None) -> HttpResponse:
    """The page with what has just been sent from it, or else with the viewer's draft."""
    found = case.review
    current = case.review.current
    is_manager = request.user.role == Role.MANAGER
    is_revealed = found.closed_at or request.user.role != Role.REVIEWER
    may_manage = is_manager and found.status == ReviewStatus.OPEN
    fit = fit_members(found) if may_manage else []
    stored = case.draft.fields if case.draft else {}
    decision = decision_in(sent) or decision_in(stored)
    is_out_of_date = is_stale(found, decision)
    stale = _worth_showing(case, decision) if is_out_of_date else None
    if is_out_of_date:
        decision = {}
    form = DecisionForm(found, decision or None)
    intent = request.POST.get("intent", "")
    side_form = "manage" if intent in _MANAGING else intent
    if isinstance(refusal, Invalid) and intent.startswith("decide") and not is_out_of_date:
        form.show(refusal.fields)
    context = {
        "case": case,
        "review": found,
        "snapshot": current,
        "proposal": current.proposal,
        "form": RejectionForm(found, decision or None, errors=form.errors) if case.can_only_be_rejected else form,
        "form_id": "decision" if case.is_mine else "aside",
        "stale": stale,
        "typed": {name: texts[-1] for name, texts in (notes_in(stored) | notes_in(sent)).items() if texts},
        "refusal": "" if form.errors or refusal is None else str(refusal),
        "refused_input": _refused_input(intent, refusal),
        "refused_form": side_form if isinstance(refusal, Invalid) else "",
        "kept_fields": _kept_fields(case, decision, stale),
        "seconds_left": seconds_left(case),
        "may_manage": may_manage,
        "may_let_go": found.team_id not in claim_next_only_teams(request.user),
        "may_make_probe": is_manager and not why_not_source(found),
        "probe": found.probe if found.is_probe and is_revealed else None,
        "teams": Team.objects.all(),
        "colleagues": fit if may_manage else _teammates(found, request.user),
        "is_stranded": may_manage and _is_stranded(case, fit),
    }
    template = "review" if found.frozen else "erased"
    if case.is_blind:
        template = "blind"
    return render(request, f"queue/review/{template}.html", context, status=status_of(refusal) if refusal else 200)


def _worth_showing(case: Case, decision: Fields) -> StaleDraft | None:
    """A draft of an earlier version, if the viewer holds the review and had put anything into it."""
    if not case.is_mine:
        return None
    stale = StaleDraft(case.review, decision)
    return stale if stale.has_input else None


def _refused_input(intent: str, refusal: Refusal | None) -> str:
    """The id of the side form's input that a refusal is about, or ""."""
    field = next(iter(refusal.fields), "") if isinstance(refusal, Invalid) else ""
    if intent in _MANAGING:
        return {"message": "why", "person": "give-to", "team": "give-to", "priority": "priority"}.get(field, "")
    if intent in _SENDS:
        return {"message": f"note_{intent}", "person": "note_to", "amount": "amount"}.get(field, "")
    return ""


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
        claim.claim(review_id=review_id, by=by, now=now)
    except (Conflict, NotAllowed) as refusal:
        messages.warning(request, str(refusal))
    return redirect("review", review_id)


@page(DECIDERS, "GET", "POST")
def submit(request: Request, review_id: UUID) -> HttpResponse:
    """Save the draft, then do what the pressed button asks."""
    if request.method == "GET":  # A refusal leaves the browser at this address.
        return redirect("review", review_id)
    by = request.user
    fields = posted_fields(request.POST)
    intent = request.POST.get("intent", "")
    claim.save_draft(review_id=review_id, fields=fields, by=by, now=timezone.now())
    try:
        response = _act(request, review_id, fields)
    except (Invalid, Conflict, NotAllowed) as refusal:
        return _render(request, case_of(review_id, by, timezone.now()), fields, refusal)
    if intent in _SENDS:
        drop_notes(review_id=review_id, names=_SENDS[intent], by=by)
    if is_filled(fields.get(COMMENT, ())):
        _mention_comment(request, review_id, going_to=response["Location"])
    return response


def _mention_comment(request: Request, review_id: UUID, *, going_to: str) -> None:
    """Tell someone who is leaving the page that their comment waits there."""
    found = reviews_for(request.user).filter(pk=review_id, drafts__person=request.user).first()
    if found and found.get_absolute_url() != going_to:
        text = 'Your comment has not been posted. It is kept on <a href="{}#note_comment">{}</a>.'
        messages.info(request, format_html(text, found.get_absolute_url(), found), extra_tags="html")


def _act(request: Request, review_id: UUID, fields: Fields) -> HttpResponse:
    now = timezone.now()
    by = request.user
    token = posted_id(request, "claim")
    intent = request.POST.get("intent", "")
    if intent in ("decide", "decide_and_next"):
        submission = DecisionForm(case_of(review_id, by, now).review, fields).submission()
        version = version_in(fields)
        decision, _ = decide(review_id=review_id, token=token, submission=submission, version=version, by=by, now=now)
        return _after_deciding(request, decision, go_on=intent == "decide_and_next")
    if intent in _MANAGING:
        messages.success(request, manage(request, [review_id], prefix="note_manage_"))
        return redirect("console")
    if intent == "next":
        return to_next_review(request)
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
    _act_in_place(request, review_id, intent, fields)
    return redirect("review", review_id)


def _act_in_place(request: Request, review_id: UUID, intent: str, fields: Fields) -> None:
    """Do what leads back to the same page. Saving takes the claim again, unless the page was opened without one."""
    now = timezone.now()
    by = request.user
    if intent == "view":
        _record_view(request, review_id)
    elif intent == "comment":
        assign.comment(review_id=review_id, message=request.POST.get(COMMENT, "").strip(), by=by, now=now)
    elif intent in ("from_theirs", "with_mine"):
        _bring_up_to_date(request, review_id, fields)
    elif intent != "keep":
        claim.claim(review_id=review_id, by=by, now=now)


def _bring_up_to_date(request: Request, review_id: UUID, fields: Fields) -> None:
    """Move a stale draft to the version that its holder has just been shown. If there is a later one, they see that."""
    now = timezone.now()
    by = request.user
    found = case_of(review_id, by, now).review
    if is_stale(found, fields) and request.POST.get("onto") == str(found.round):
        stale = StaleDraft(found, fields)
        renewed = stale.with_mine() if request.POST.get("intent") == "with_mine" else stale.from_theirs()
        claim.save_draft(review_id=review_id, fields=renewed, by=by, now=now)
    claim.claim(review_id=review_id, by=by, now=now)


def _after_deciding(request: Request, decision: Decision, *, go_on: bool) -> HttpResponse:
    decided = decision.review
    if decided.team_id not in request.user.team_ids:
        messages.success(request, f"As edited, {decided} is for {decided.team} to approve.")
        return to_next_review(request) if go_on else redirect("queue")
    if not go_on or decided.is_probe:  # What was planted is shown before anything else.
        return redirect(decided)
    said = PAST_TENSE[DecisionType(decision.type)]
    if not decision.is_final:
        said += ", and waiting for someone else to agree"
    link = format_html('{}: {}. <a href="{}">See what became of it</a>', said, decided, decided.get_absolute_url())
    messages.success(request, link, extra_tags="html")
    return to_next_review(request)


def _record_view(request: Request, review_id: UUID) -> None:
    given = request.POST
    if given.get("view") not in list(View):
        raise Invalid("Choose what you would do.")
    record_own_view(
        review_id=review_id,
        token=posted_id(request, "claim"),
        view=View(given.get("view", "")),
        amount=given.get("amount", ""),
        message=given.get("note_view", "").strip(),
        by=request.user,
        now=timezone.now(),
    )


def _pass_on(request: Request, review_id: UUID, intent: str, note: str) -> tuple[Review, str]:
    now = timezone.now()
    by = request.user
    token = posted_id(request, "claim")
    if intent == "stand_down":
        left = assign.stand_down(review_id=review_id, message=note, by=by, now=now)
        return left, f"You have stood down from {left}."
    if intent == "escalate":
        left = assign.escalate(review_id=review_id, token=token, message=note, by=by, now=now)
        return left, f"{left} is with the managers of {left.team}."
    to = Person.objects.filter(pk=posted_id(request, "note_to")).first()
    if to is None:
        raise Invalid.at("person", "Choose whom to hand it to.")
    left = assign.hand_over(review_id=review_id, token=token, to=to, message=note, by=by, now=now)
    return left, f"{left} is with {to}."
