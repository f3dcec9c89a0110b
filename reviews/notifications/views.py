"""The button that dismisses notifications."""

from django.http import HttpResponse
from django.utils import timezone

from ..domain.roles import STAFF
from ..web.pages import Request, back, page
from .notify import dismiss


@page(STAFF, "POST")
def dismiss_notifications(request: Request, up_to: int) -> HttpResponse:
    down_to = request.POST.get("down_to", "")[:20]
    dismiss(up_to=up_to, down_to=int(down_to) if down_to.isdecimal() else 0, by=request.user, now=timezone.now())
    return back(request, "home")
