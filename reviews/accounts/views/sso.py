"""Single sign-on. django-allauth speaks OpenID Connect; who gets in, and as what, is decided by our operation."""

import logging
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import requests
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, re_path
from django.utils import timezone
from django.views.decorators.http import require_GET

from ...domain.errors import NotAllowed
from ...domain.words import shorten
from ...web.errors import error_page
from ...web.pages import our_path
from ..groups import Identity, groups_in
from ..rate_limits import count_sign_in
from ..sign_in import admit
from .sign_in import client_address, let_in

_OIDC: Any = settings.MEREHAVEN_OIDC

logger = logging.getLogger(__name__)


@require_GET
def start(request: HttpRequest) -> HttpResponse:
    """Redirect to the identity provider. It is a GET, since the CSP refuses a form that leads to another site."""
    count_sign_in(client_address(request), now=timezone.now())
    nonce = {"nonce": secrets.token_urlsafe(24)}
    target = our_path(request.GET.get("next", ""))
    try:
        provider = get_adapter().get_provider(request, "sso")
        reply: HttpResponse = provider.redirect(request, "login", target, data=nonce, auth_params=dict(nonce))
    except (requests.RequestException, KeyError) as error:
        return _failure(request, error)
    return reply


def _failure(request: HttpRequest, error: Exception) -> HttpResponse:
    # The provider's reply may hold tokens, so only its error code is logged.
    code = re.search(r'"error"\s*:\s*"(\w{1,40})"', str(error))
    logger.warning("Single sign-on failed: %s.", code[1] if code else type(error).__name__, exc_info=error)
    is_away = isinstance(error, requests.ConnectionError | requests.Timeout)
    cause = "could not be reached" if is_away else "refused Merehaven, or gave a reply that it cannot trust"
    advice = "Try again, or have an operator run “merehaven doctor”."
    return error_page(request, 502, f"The identity provider {cause}. {advice}")


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """Our hooks for allauth. Each answers the request itself, so allauth never makes an account or a login."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        identity = _identity(sociallogin.account.extra_data, nonce=sociallogin.state["data"]["nonce"])
        let_in(request, admit(identity, grants=_OIDC.grants, now=timezone.now()))
        raise ImmediateHttpResponse(redirect(sociallogin.state.get("next") or "home"))

    def on_authentication_error(self, request: HttpRequest, provider: Any, **about: Any) -> None:
        if about.get("exception"):
            raise ImmediateHttpResponse(_failure(request, about["exception"]))
        if "state" in about["extra_context"]:
            raise NotAllowed(
                f"The identity provider did not sign you in ({shorten(request.GET.get('error', 'no code'), 40)})."
            )
        raise NotAllowed("This sign-in is out of date, or began in another browser. Start again.")


def _identity(given: Mapping[str, Any], *, nonce: str) -> Identity:
    token = given.get("id_token") or {}
    more = given.get("userinfo") or {}
    if token.get("nonce") != nonce or more.get("sub", token.get("sub")) != token.get("sub"):
        raise NotAllowed("The identity provider’s reply was not for this sign-in. Start again.")
    claims = more | token
    email = ""
    try:
        groups = groups_in(claims, _OIDC.groups_claim)
    except NotAllowed:
        logger.warning("A sign-in had no usable claim “%s”. It had: %s.", _OIDC.groups_claim, sorted(claims))
        raise
    with suppress(ValidationError):
        validate_email(str(claims.get("email")))
        email = claims["email"]
    return Identity(
        subject=f"{token['iss']} {token['sub']}",
        name=str(claims.get("preferred_username") or email or token["sub"]),
        email=email,
        groups=groups,
    )


urlpatterns = [
    path("sso/", start, name="sso"),
    re_path(r"^(?P<provider_id>sso)/callback/$", views.callback, name="openid_connect_callback"),
]
