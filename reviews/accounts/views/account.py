"""One's own account."""

import qrcode
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from qrcode.image.svg import SvgPathFillImage

from ...admin.guide import guide_for
from ...domain.errors import Invalid, NotAllowed
from ...domain.roles import STAFF, Role
from ...web.pages import Request, page
from .. import lockout, two_step
from ..forms import AccountForm, AddAuthenticatorForm, ChangePasswordForm, CodeForm, PreferencesForm
from ..people import change_password
from ..preferences import save_preferences

_OFFERED_SECRET = "offered_secret"


@page(STAFF)
def home(request: Request) -> HttpResponse:
    if request.user.is_staff and guide_for(request.user, now=timezone.now()):
        return redirect("admin:index")
    return redirect("receipts" if request.user.role == Role.AUDITOR else "queue")


def _require_password(request: Request, form: AccountForm) -> None:
    person = request.user
    typed = form.cleaned_data["password"]
    if not lockout.guess(person, lambda: person.check_password(typed), now=timezone.now()):
        raise Invalid.at("password", "That is not your password.")


@page(STAFF, "GET", "POST")
def account(request: Request) -> HttpResponse:
    form = ChangePasswordForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            _require_password(request, form)
            change_password(password=form.cleaned_data["new_password"], by=request.user, now=timezone.now())
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your password is changed.")
            return redirect("account")
    return form.page(request, "accounts/account.html")


@page(STAFF, "GET", "POST")
def preferences(request: Request) -> HttpResponse:
    form = PreferencesForm.of(request)
    form.initial = {name: getattr(request.user, name) for name in form.fields}
    if form.is_valid():
        with form.showing_refusals():
            save_preferences(**form.cleaned_data, by=request.user, now=timezone.now())
            messages.success(request, "Your preferences are saved.")
            return redirect("account")
    return form.page(request, "accounts/preferences.html")


@page(STAFF, "GET", "POST")
def authenticator(request: Request) -> HttpResponse:
    if not request.user.has_password:
        raise NotAllowed("This account has no password here, so it has no second step either.")
    return _remove_authenticator(request) if request.user.totp_secret else _add_authenticator(request)


def _add_authenticator(request: Request) -> HttpResponse:
    # The same until it is confirmed, so that reloading the page does not void what was scanned.
    secret = two_step.Secret(request.session.get(_OFFERED_SECRET, ""))
    form = AddAuthenticatorForm.of(request)
    request.session.setdefault(_OFFERED_SECRET, secret.sealed)
    if form.is_valid():
        with form.showing_refusals():
            _require_password(request, form)
            codes = two_step.turn_on(secret=secret, code=form.cleaned_data["code"], by=request.user, now=timezone.now())
            del request.session[_OFFERED_SECRET]
            update_session_auth_hash(request, request.user)
            return render(request, "accounts/recovery_codes.html", {"codes": codes})
    picture = qrcode.make(secret.address(request.user), image_factory=SvgPathFillImage).to_string(encoding="unicode")
    key = " ".join(secret.text[start : start + 4] for start in range(0, len(secret.text), 4))
    context = {"picture": picture, "key": key, "is_required": settings.MEREHAVEN_REQUIRE_TOTP}
    return form.page(request, "accounts/add_authenticator.html", **context)


def _remove_authenticator(request: Request) -> HttpResponse:
    form = CodeForm.of(request)
    # A second "Turn on", from a reloaded page, must not be taken for this form.
    if request.method == "POST" and "remove" not in request.POST:
        return redirect("account")
    if form.is_valid():
        with form.showing_refusals():
            two_step.turn_off(code=form.cleaned_data["code"], by=request.user, now=timezone.now())
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your authenticator is removed.")
            return redirect("account")
    return form.page(request, "accounts/remove_authenticator.html", is_required=settings.MEREHAVEN_REQUIRE_TOTP)
