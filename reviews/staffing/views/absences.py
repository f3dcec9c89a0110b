"""The page that lists and plans absences."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ...core.paging import page_of
from ...domain.errors import Conflict
from ...domain.roles import MANAGERS
from ...models import AbsenceStatus
from ...web.pages import Request, form_page, page, posted
from ..absences import cancel_absence, plan_absence
from ..forms import AbsenceForm
from ..queries.absences import dates_in_words, listed_absences
from . import sheets

_ORDER = ("first_day", "id")


@page(MANAGERS, "GET", "POST")
def absences(request: Request) -> HttpResponse:
    me = request.user
    are_over = request.GET.get("show") == "past"
    rows = listed_absences(me, are_over=are_over)
    if "csv" in request.GET:
        return sheets.download(request, {"absences": sheets.absences(rows.order_by(*_ORDER))})
    form = AbsenceForm(posted(request), me)

    def save() -> HttpResponse:
        given = form.cleaned_data
        absence = plan_absence(
            person_id=given["person"].pk,
            first_day=given["first_day"],
            last_day=given["last_day"],
            stand_in_id=given["stand_in"] and given["stand_in"].pk,
            by=me,
            now=timezone.now(),
        )
        verb = "is" if absence.status == AbsenceStatus.UNDER_WAY else "will be"
        messages.success(request, f"{absence.person} {verb} away {dates_in_words(absence)}.")
        return redirect("absences")

    listed = page_of(rows, _ORDER, cursor=request.GET.get("cursor", ""), descending=are_over)
    context = {"form": form, "page": listed, "are_over": are_over}
    return form_page(request, "staffing/absences.html", context, form, save=save)


@page(MANAGERS, "POST")
def cancel(request: Request, absence_id: UUID) -> HttpResponse:
    try:
        absence = cancel_absence(absence_id=absence_id, by=request.user, now=timezone.now())
    except Conflict as refusal:
        messages.error(request, str(refusal))
    else:
        is_back = absence.status == AbsenceStatus.ENDED
        messages.success(request, f"{absence.person} is back." if is_back else "The absence is cancelled.")
    return redirect("absences")
