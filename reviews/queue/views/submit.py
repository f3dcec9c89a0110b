"""What the review screen's buttons do. Each acts on every call of the turn that the page holds."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.html import format_html

from ...attachments.store import check_size
from ...core.access import reviews_for
from ...core.locks import lock_person, lock_turn
from ...domain.errors import Conflict, Invalid, NotAllowed
from ...domain.proposals import DecisionType
from ...domain.roles import DECIDERS
from ...domain.words import listed, shorten
from ...models import Decision, Person, Review
from ...models.blind_view import View
from ...oversight.blind_review import record_own_view
from ...web.pages import Request, page, posted_id
from .. import assign, claim, discuss
from ..decide import PAST_TENSE, Vote, decide_all
from ..draft_fields import COMMENT, is_filled, version_in
from ..drafts import drop_notes
from ..forms.calls import PostedCall, other_prefixes
from ..forms.decision import DecisionForm
from ..forms.side_forms import INPUTS, MANAGING, end_of_hold
from ..forms.stale_draft import StaleDraft, is_stale
from ..hold import put_on_hold
from ..queries.cases import case_of
from .autosave import Posted, save_posted
from .filtering import to_queue, to_review
from .managing import manage
from .queue import to_next_review
from .review import review_page

_PASSING_ON = ("release", "skip", "escalate", "hand_over", "stand_down", "hold", "ask")


@page(DECIDERS, "GET", "POST")
def submit(request: Request, review_id: UUID) -> HttpResponse:
    """Save the drafts, then do what the pressed button asks."""
    if request.method == "GET":  # A refusal leaves the browser at this address.
        return to_review(request, review_id)
    by = request.user
    intent = request.POST.get("intent", "")
    posted = save_posted(request, review_id)
    try:
        response = _act(request, intent, posted)
    except (Invalid, Conflict, NotAllowed) as refusal:
        sent = {call.review: call.fields for call in posted.calls}
        return review_page(request, case_of(review_id, by, timezone.now()), sent, refusal)
    if intent in INPUTS:
        drop_notes(review_id=review_id, names=INPUTS[intent], by=by)
    if is_filled(posted.own.fields.get(COMMENT, ())):
        _mention_comment(request, review_id, going_to=response["Location"])
    return response


def _mention_comment(request: Request, review_id: UUID, *, going_to: str) -> None:
    """Tell someone who is leaving the page that their comment waits there."""
    found = reviews_for(request.user).filter(pk=review_id, drafts__person=request.user).first()
    if found and not going_to.startswith(found.get_absolute_url()):
        text = 'Your comment has not been posted. It is kept on <a href="{}#note_comment">{}</a>.'
        messages.info(request, format_html(text, found.get_absolute_url(), found), extra_tags="html")


def _act(request: Request, intent: str, posted: Posted) -> HttpResponse:
    own = posted.own
    if intent in ("decide", "decide_and_next"):
        return _decide(request, posted, go_on=intent == "decide_and_next")
    if intent in MANAGING:
        messages.success(request, manage(request, [call.review.pk for call in posted.calls], prefix="note_manage_"))
        return redirect("console")
    if intent == "next":
        return to_next_review(request)
    if intent in _PASSING_ON:
        return _pass_on(request, intent, posted)
    if intent == "view":
        _record_view(request, own)
    elif intent == "comment":
        _comment(request, own.review)
    elif intent != "keep":  # Saving takes the claim again, unless the page was opened without one.
        if intent in ("from_theirs", "with_mine"):
            _bring_up_to_date(request, own)
        claim.claim_turn(review_id=own.review.pk, by=request.user, now=timezone.now())
    return to_review(request, own.review.pk)


def _decide(request: Request, posted: Posted, *, go_on: bool) -> HttpResponse:
    if len(other_prefixes(request.POST)) > len(posted.calls[1:]):
        raise Conflict("One of these calls has been withdrawn or has gone to another team. Look at them again.")
    forms = [(call, DecisionForm(call.review, call.fields, beside=posted.beside)) for call in posted.calls]
    chosen = sorted([pair for pair in forms if pair[1].type] or forms[:1], key=lambda pair: pair[0].review.number)
    votes = [Vote(call.review.pk, call.token, form.submission(), version_in(call.fields)) for call, form in chosen]
    decisions = [decision for decision, _ in decide_all(votes, by=request.user, now=timezone.now())]
    if undecided := [call.review for call, form in forms if not form.type]:
        messages.success(request, f"{_said_of(decisions)}. You still hold {listed(map(str, undecided), 'and')}.")
        return to_review(request, undecided[0].pk)
    return _after_deciding(request, decisions, go_on=go_on)


def _after_deciding(request: Request, decisions: list[Decision], *, go_on: bool) -> HttpResponse:
    still_theirs = []
    for decision in decisions:
        decided = decision.review
        if decided.team_id in request.user.team_ids:
            still_theirs.append(decision)
        else:
            messages.success(request, f"As edited, {decided} is for {decided.team} to approve.")
    if not still_theirs:
        return to_next_review(request) if go_on else to_queue(request)
    first = still_theirs[0].review
    if not go_on or first.is_probe:  # What was planted is shown before anything else.
        return to_review(request, first.pk)
    text = '{}. <a href="{}">See what became of {}</a>'
    link = format_html(text, _said_of(still_theirs), first.get_absolute_url(), "them" if still_theirs[1:] else "it")
    messages.success(request, link, extra_tags="html")
    return to_next_review(request)


def _said_of(decisions: list[Decision]) -> str:
    sentences = []
    for decision in decisions:
        said = PAST_TENSE[DecisionType(decision.type)]
        if not decision.is_final:
            said += ", and waiting for someone else to agree"
        sentences.append(f"{said}: {decision.review}")
    return ". ".join(sentences)


def _bring_up_to_date(request: Request, own: PostedCall) -> None:
    """Move a stale draft to the version that its holder has just been shown. If there is a later one, they see that."""
    found = own.review
    if is_stale(found, own.fields) and request.POST.get("onto") == str(found.round):
        stale = StaleDraft(found, own.fields)
        renewed = stale.with_mine() if request.POST.get("intent") == "with_mine" else stale.from_theirs()
        claim.save_draft(review_id=found.pk, fields=renewed, by=request.user, now=timezone.now())


def _record_view(request: Request, own: PostedCall) -> None:
    given = request.POST
    if given.get("view") not in list(View):
        raise Invalid("Choose what you would do.")
    record_own_view(
        review_id=own.review.pk,
        token=own.token,
        view=View(given.get("view", "")),
        amount=given.get("amount", ""),
        message=given.get("note_view", "").strip(),
        by=request.user,
        now=timezone.now(),
    )


def _comment(request: Request, review: Review) -> None:
    file = request.FILES.get("file")
    if file:
        check_size(shorten(file.name or "", 60), file.size or 0)  # Before it is read into memory.
    upload = discuss.Upload(file.name or "", file.read()) if file else None
    message = request.POST.get(COMMENT, "").strip()
    discuss.comment(review_id=review.pk, message=message, upload=upload, by=request.user, now=timezone.now())
    if names := discuss.not_reached(message, review, request.user):
        whom = f"those who decide in {review.team}, and whoever requested it"
        messages.warning(request, f"Posted, but it did not reach {listed(names, 'or')}. You can mention {whom}.")


def _pass_on(request: Request, intent: str, posted: Posted) -> HttpResponse:
    """Do to each call what lets go of it, or brings someone else in: to all of them, or to none."""
    calls = posted.calls
    own = posted.own.review
    person = _chosen_person(request, intent)
    with transaction.atomic():
        if len(calls) > 1:
            if person:
                lock_person(person.pk)  # A person is locked before any review.
            lock_turn([call.review.pk for call in calls])
        if intent == "ask":
            text = _ask(request, calls, person)
        else:
            for call in calls:
                text = _let_go(request, intent, call, person)
    if posted.is_probe and intent not in ("release", "skip"):
        return to_review(request, own.pk)
    names = listed((str(call.review) for call in calls), "and")
    messages.info(request, text.format(names=names, are="are" if len(calls) > 1 else "is", to=person, team=own.team))
    if intent == "ask" and not request.POST.get("note_ask_and_hold"):
        return to_review(request, own.pk)
    return to_next_review(request) if intent == "skip" else to_queue(request)


def _chosen_person(request: Request, intent: str) -> Person | None:
    if intent not in ("hand_over", "ask"):
        return None
    chosen = posted_id(request, "note_to" if intent == "hand_over" else "note_ask_whom")
    person = Person.objects.filter(pk=chosen).first()
    if person is None:
        raise Invalid.at("person", "Choose whom to hand it to." if intent == "hand_over" else "Choose whom to ask.")
    return person


def _ask(request: Request, calls: list[PostedCall], person: Person | None) -> str:
    assert person is not None
    by = request.user
    now = timezone.now()
    own = calls[0]
    note = request.POST.get("note_ask", "").strip()
    discuss.ask(review_id=own.review.pk, token=own.token, person=person, message=note, by=by, now=now)
    if own.review.is_probe or not request.POST.get("note_ask_and_hold"):
        return "You have asked {to}. {names} {are} still yours."
    for call in calls:
        reason = f"Waiting for an answer from {person}."
        put_on_hold(review_id=call.review.pk, token=call.token, until=None, message=reason, by=by, now=now)
    return "You have asked {to}. {names} {are} on hold until there is a reply."


def _let_go(request: Request, intent: str, call: PostedCall, person: Person | None) -> str:
    """Let go of one call. Returns what to say of it, with blanks for the names."""
    by = request.user
    now = timezone.now()
    review_id = call.review.pk
    note = request.POST.get(f"note_{intent}", "").strip()
    if intent == "stand_down":
        assign.stand_down(review_id=review_id, message=note, by=by, now=now)
        return "You have stood down from {names}."
    if intent == "escalate":
        assign.escalate(review_id=review_id, token=call.token, message=note, by=by, now=now)
        return "{names} {are} with the managers of {team}."
    if intent == "hold":
        until = end_of_hold(request.POST, now)
        put_on_hold(review_id=review_id, token=call.token, until=until, message=note, by=by, now=now)
        return "{names} {are} on hold, and still yours."
    if person:
        assign.hand_over(review_id=review_id, token=call.token, to=person, message=note, by=by, now=now)
        return "{names} {are} with {to}."
    claim.release(review_id=review_id, token=call.token, skip=intent == "skip", by=by, now=now)
    return "{names} {are} back in the queue. Your draft is saved."
