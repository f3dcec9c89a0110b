"""Carrying the queue's filter from page to page, so that each "Claim next" keeps to it.

It is in the address, and not in the session, so that two tabs can work two lists.
"""

from urllib.parse import urlencode

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from ...web.pages import Request
from ..forms.filters import QueueFilterForm

PARAMETER = "queue"


def kept_filter(request: Request) -> QueueFilterForm:
    """The filter of the queue that the person came from. One that is no longer valid, such as a team's, is dropped."""
    text = request.POST.get(PARAMETER) or request.GET.get(PARAMETER, "")
    form = QueueFilterForm(request, data=QueryDict(text[:2000]))
    return form if form.is_valid() else QueueFilterForm(request, data=QueryDict())


def query_keeping(given: dict[str, str]) -> str:
    """What to put after a review's address so that it knows these filters."""
    return f"?{urlencode({PARAMETER: urlencode(given)})}" if given else ""


def kept_query(request: Request) -> str:
    has_one = PARAMETER in request.POST or PARAMETER in request.GET
    return query_keeping(kept_filter(request).given()) if has_one else ""


def to_review(request: Request, review_id: object) -> HttpResponse:
    return redirect(reverse("review", args=[review_id]) + kept_query(request))


def queue_address(given: dict[str, str]) -> str:
    return reverse("queue") + (f"?{urlencode(given)}" if given else "")


def to_queue(request: Request) -> HttpResponse:
    return redirect(queue_address(kept_filter(request).given()))
