"""Signing in and out, and one's own account."""

from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from ..domain.roles import STAFF, Role
from ..models import Person
from ..operations.accounts import change_password
from ..operations.notify import dismiss
from ..pages import Request, back, page

_ROLE_WORK = {
    Role.REVIEWER: "Claim reviews and decide them",
    Role.MANAGER: "Handle escalations, and stop agents",
    Role.AUDITOR: "Read every receipt, and change nothing",
    Role.ADMIN: "Set up people, teams, policies and stages",
}


def _offers_demo(request: HttpRequest) -> bool:
    """Only to a browser on this machine. A proxy is on loopback too, so anything forwarded is refused."""
    forwarded = any(
        name.startswith(("HTTP_X_FORWARDED", "HTTP_FORWARDED", "HTTP_X_REAL_IP", "HTTP_VIA")) for name in request.META
    )
    return (
        bool(settings.MEREHAVEN_DEMO)
        and not forwarded
        and ip_address(request.META.get("REMOTE_ADDR") or "0.0.0.0").is_loopback
    )


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        people = Person.objects.filter(is_demo=True, is_active=True) if _offers_demo(self.request) else []
        demo = [(role, work, [person for person in people if person.role == role]) for role, work in _ROLE_WORK.items()]
        return super().get_context_data(demo=demo if people else [], is_empty=not Person.objects.exists(), **kwargs)


@require_POST
def demo_sign_in(request: HttpRequest) -> HttpResponse:
    if not _offers_demo(request):
        raise Http404
    people = Person.objects.filter(is_demo=True, is_active=True, role__in=STAFF)
    login(request, get_object_or_404(people, username=request.POST.get("name", "").replace("\0", "")))
    return back(request, "home")


@page(STAFF)
def home(request: Request) -> HttpResponse:
    return redirect("receipts" if request.user.role == Role.AUDITOR else "queue")


@page(STAFF, "GET", "POST")
def account(request: Request) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        change_password(password=form.cleaned_data["new_password1"], by=request.user, now=timezone.now())
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password is changed.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form}, status=400 if form.errors else 200)


@page(STAFF, "POST")
def dismiss_notifications(request: Request, up_to: int) -> HttpResponse:
    dismiss(up_to=up_to, by=request.user, now=timezone.now())
    return back(request, "home")


@require_safe
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")
