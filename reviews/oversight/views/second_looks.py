"""Second looks: the list, giving one, and settling a disagreement."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from ...audit.stories import shown_in
from ...core.access import get_visible
from ...core.changes import edit_changes
from ...core.paging import capped_count, page_of
from ...domain.roles import AUDITORS, DECIDERS, Role
from ...models import LookStatus, ReceiptKind
from ...queue.queries.progress import story
from ...web.pages import Request, filters, form_page, page, posted
from ..queries.second_looks import looks_for, waiting_for, why_not_settle
from ..second_look import give_opinion, settle, take_second_look

_STATUSES = [
    ("", "Any status"),
    (LookStatus.WAITING.value, "Waiting"),
    (LookStatus.AGREED.value, "Agreed"),
    (LookStatus.DISPUTED.value, "Disagreed, for a manager"),
    (LookStatus.UPHELD.value, "Settled: it was right"),
    (LookStatus.FAULTED.value, "Settled: it was wrong"),
]


class LookFilters(forms.Form):
    status = forms.ChoiceField(required=False, choices=_STATUSES)


@page(DECIDERS | AUDITORS)
def second_looks(request: Request) -> HttpResponse:
    me = request.user
    form = LookFilters(request.GET)
    wanted = filters(form)
    rows = looks_for(me).select_related("person", "decision__person", "decision__review__agent")
    rows = rows.defer(*(f"decision__review__{name}" for name in ("frozen", "amended", "search")))
    cursor = request.GET.get("cursor", "")
    context = {
        "form": form,
        "is_filtered": bool(wanted),
        "page": page_of(rows.filter(**wanted), ["created_at", "id"], cursor=cursor, descending=True),
        "waiting": capped_count(waiting_for(me)),
        "disputed": capped_count(rows.filter(status=LookStatus.DISPUTED)) if me.role == Role.MANAGER else 0,
    }
    return render(request, "oversight/second_looks.html", context)


@page(DECIDERS, "POST")
def take(request: Request) -> HttpResponse:
    return _to_next(request)


def _to_next(request: Request) -> HttpResponse:
    look = take_second_look(by=request.user, now=timezone.now())
    if look is None:
        messages.info(request, "No second look is waiting for you.")
    return redirect(look or "second-looks")


class OpinionForm(forms.Form):
    is_right = forms.TypedChoiceField(
        label="Was the decision right?",
        choices=[("yes", "Yes"), ("no", "No")],
        coerce=lambda answer: answer == "yes",
        widget=forms.RadioSelect,
        error_messages={"required": "Choose yes or no."},
    )
    message = forms.CharField(label="Why", required=False, widget=forms.Textarea({"rows": 3}))


@page(DECIDERS | AUDITORS, "GET", "POST")
def second_look(request: Request, look_id: UUID) -> HttpResponse:
    me = request.user
    form = OpinionForm(posted(request))
    look = get_visible(looks_for(me).select_related("person", "decision__review__agent", "decision__person"), look_id)
    review = look.decision.review
    given = look.decision.submission
    is_to_settle = look.status == LookStatus.DISPUTED and me.role == Role.MANAGER

    def save() -> HttpResponse:
        is_right = form.cleaned_data["is_right"]
        message = form.cleaned_data["message"]
        now = timezone.now()
        if request.POST.get("intent") == "settle":
            settle(look_id=look_id, upheld=is_right, message=message, by=me, now=now)
            return redirect(look)
        give_opinion(look_id=look_id, agrees=is_right, message=message, by=me, now=now)
        goes_on = "" if is_right else " It goes to a manager."
        messages.success(request, f"Recorded your second look at {review}.{goes_on}")
        return _to_next(request) if request.POST.get("intent") == "give_and_next" else redirect("second-looks")

    shown = shown_in(look.decision.receipt) or review.snapshot
    context: dict[str, Any] = {
        "look": look,
        "review": review,
        "snapshot": shown,
        "proposal": shown.proposal,
        "given": given,
        "edits": edit_changes(shown.proposal, given.args) if given and given.args else [],
        "opinions": story().filter(review=review, kind=ReceiptKind.OPINION, parent=look.decision.receipt_id),
        "form": form,
        "may_give": look.status == LookStatus.WAITING and look.person_id == me.pk,
        "is_to_settle": is_to_settle,
        "obstacle": why_not_settle(look, me) if is_to_settle else "",
    }
    return form_page(request, "oversight/second_look.html", context, form, save=save)
