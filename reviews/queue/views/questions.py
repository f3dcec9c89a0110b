"""A question about a review, for the person who was asked."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ...core.access import get_visible, reviews_for
from ...oversight.blind_review import is_blind
from ...web.pages import Request, form_page, page, posted
from .. import discuss


class AnswerForm(forms.Form):
    message = forms.CharField(label="Your answer", required=False, widget=forms.Textarea({"rows": 4, "dir": "auto"}))


@page(discuss.ANSWERERS, "GET", "POST")
def question(request: Request, review_id: UUID, enquiry_id: UUID) -> HttpResponse:
    me = request.user
    enquiry = get_visible(me.enquiries.filter(review=review_id).select_related("receipt__actor", "review"), enquiry_id)
    review = enquiry.review
    can_comment = me.can_decide and reviews_for(me).filter(pk=review_id).exists() and not is_blind(review, me)
    if can_comment and request.method == "GET":
        return redirect(f"{review.get_absolute_url()}#history")
    form = AnswerForm(posted(request))

    def save() -> HttpResponse:
        discuss.answer(enquiry_id=enquiry_id, message=form.cleaned_data["message"], by=me, now=timezone.now())
        messages.success(request, f"Your answer has gone to {enquiry.receipt.author}.")
        return redirect(enquiry)

    # Only its requester is told what it is. Anyone else learns no more than the question says.
    context = {"enquiry": enquiry, "review": review, "form": form, "is_requester": review.requested_by_id == me.pk}
    return form_page(request, "queue/question.html", context, form, save=save)
