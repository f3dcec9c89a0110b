"""The pages of someone who is not signed in yet: password, code, reset, the first admin and the demo."""

from ipaddress import ip_address
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from ...domain.roles import STAFF, Role
from ...models import Person
from ...web.pages import back, our_path
from .. import lockout, sign_in, two_step
from ..forms import AccountForm, CodeForm, FirstAdminForm, NewPasswordForm, ResetForm, SignInForm
from ..password_links import is_invited, require_working_link, use_link
from ..rate_limits import count_sign_in
from . import sessions

_AWAITING_CODE = "half_way"
_NAME_TO_OFFER = "name_to_offer"
_SECONDS_FOR_A_CODE = 300
_ROLE_WORK = {
    Role.REVIEWER: "Claim reviews and decide them",
    Role.MANAGER: "Handle escalations, and stop agents",
    Role.AUDITOR: "Read every receipt, and change nothing",
    Role.ADMIN: "Set up people, teams, policies and stages",
}

_form_page = require_http_methods(["GET", "HEAD", "POST"])


def client_address(request: HttpRequest) -> str:
    """The client's address as our proxies saw it. Earlier entries in X-Forwarded-For are its own claim."""
    hops = [hop.strip() for hop in request.headers.get("X-Forwarded-For", "").split(",") if hop.strip()]
    proxies = settings.MEREHAVEN_PROXIES
    return str(hops[-proxies][:60] if 0 < proxies <= len(hops) else request.META.get("REMOTE_ADDR", ""))


def _count_and_validate(form: AccountForm, request: HttpRequest) -> bool:
    if form.is_bound:
        count_sign_in(client_address(request), now=timezone.now())
    return form.is_valid()


def let_in(request: HttpRequest, person: Person) -> None:
    lockout.reset_count(person)
    login(request, person)
    sessions.begin(request)


def _offers_demo(request: HttpRequest) -> bool:
    """Whether to offer one-click sign-in: only on loopback, and never through a proxy, which is on loopback too."""
    forwarded = any(
        name.startswith(("HTTP_X_FORWARDED", "HTTP_FORWARDED", "HTTP_X_REAL_IP", "HTTP_VIA")) for name in request.META
    )
    return (
        bool(settings.MEREHAVEN_DEMO)
        and not forwarded
        and ip_address(request.META.get("REMOTE_ADDR") or "0.0.0.0").is_loopback
    )


def _ways_in(request: HttpRequest) -> dict[str, Any]:
    people = Person.objects.filter(is_demo=True, is_active=True) if _offers_demo(request) else []
    demo = [(role, work, [person for person in people if person.role == role]) for role, work in _ROLE_WORK.items()]
    provider = settings.MEREHAVEN_OIDC and settings.MEREHAVEN_OIDC.name
    return {"demo": demo if people else [], "provider": provider, "is_empty": not (provider or Person.objects.exists())}


@_form_page
def password(request: HttpRequest) -> HttpResponse:
    form = SignInForm.of(request)
    form.initial = {"username": request.session.pop(_NAME_TO_OFFER, "")}
    now = timezone.now()
    target = our_path(request.POST.get("next") or request.GET.get("next", ""))
    if _count_and_validate(form, request):
        with form.showing_refusals():
            given = form.cleaned_data
            person = sign_in.check_password(name=given["username"], password=given["password"], now=now)
            if not person.totp_secret:
                let_in(request, person)
                return redirect(target or "home")
            request.session.flush()
            request.session[_AWAITING_CODE] = [str(person.pk), person.get_session_auth_hash(), now.timestamp(), target]
            return redirect("sign-in-code")
    return form.page(request, "accounts/sign_in.html", next=target, **_ways_in(request))


@_form_page
def code(request: HttpRequest) -> HttpResponse:
    form = CodeForm.of(request)
    now = timezone.now()
    person_id, state, began, target = request.session.get(_AWAITING_CODE, [None, "", 0, ""])
    person = Person.objects.filter(pk=person_id, is_active=True).first()
    if not person or person.get_session_auth_hash() != state or now.timestamp() - began > _SECONDS_FOR_A_CODE:
        messages.info(request, "Enter your password first. The code must follow within five minutes.")
        return redirect("sign-in")
    if _count_and_validate(form, request):
        with form.showing_refusals():
            two_step.check_code(person, form.cleaned_data["code"], now=now)
            del request.session[_AWAITING_CODE]
            let_in(request, person)
            return redirect(target or "home")
    return form.page(request, "accounts/code.html")


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    if not _offers_demo(request):
        raise Http404
    people = Person.objects.filter(is_demo=True, is_active=True, role__in=STAFF)
    let_in(request, get_object_or_404(people, username=request.POST.get("name", "").replace("\0", "")))
    return back(request, "home")


@_form_page
def ask_for_reset(request: HttpRequest) -> HttpResponse:
    form = ResetForm.of(request)
    if _count_and_validate(form, request):
        sign_in.ask_for_reset(name_or_email=form.cleaned_data["name_or_email"], now=timezone.now())
        return render(request, "accounts/reset_sent.html")
    return form.page(request, "accounts/reset.html", has_email=settings.MEREHAVEN_SENDS_EMAIL)


@_form_page
def reset(request: HttpRequest, person_id: UUID, key: str) -> HttpResponse:
    person = require_working_link(Person.objects.filter(pk=person_id).first(), key, now=timezone.now())
    form = NewPasswordForm.of(request)
    if _count_and_validate(form, request):
        use_link(person=person, key=key, password=form.cleaned_data["new_password"], now=timezone.now())
        messages.success(request, f"The password is set. Sign in with it as {person}.")
        request.session[_NAME_TO_OFFER] = person.username
        return redirect("sign-in")
    return form.page(request, "accounts/new_password.html", person=person, is_invited=is_invited(person))


@_form_page
def first_admin(request: HttpRequest, key: str) -> HttpResponse:
    sign_in.require_first_admin_key(key)
    form = FirstAdminForm.of(request)
    if _count_and_validate(form, request):
        with form.showing_refusals():
            given = form.cleaned_data
            person = sign_in.make_first_admin(
                key=key,
                name=given["username"],
                email=given["email"],
                password=given["new_password"],
                now=timezone.now(),
            )
            let_in(request, person)
            messages.success(request, "You are the first admin.")
            return redirect("admin:index")
    return form.page(request, "accounts/first_admin.html")
