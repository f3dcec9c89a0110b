"""Bearer tokens."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from structlog.contextvars import bind_contextvars

from ..accounts.people import token_hash
from ..accounts.rate_limits import count_request
from ..core.access import get_or_none
from ..models import Person, Token


def _require_recent_sign_in(person: Person, now: datetime) -> None:
    """Refuse a person with no recent single sign-on, since only a sign-in asks the identity provider about them."""
    hours = settings.MEREHAVEN_SSO_TOKEN_HOURS
    if not (person.sso_subject and person.last_login and now - person.last_login < timedelta(hours=hours)):
        raise AuthenticationFailed(
            f"This token works only for {hours} hours after a single sign-on. Sign in again in a browser."
        )


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Person, Token]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationFailed("Send the header “Authorization: Bearer TOKEN”.")
        token = get_or_none(Token.objects.select_related("person").filter(hash=token_hash(secret.strip())))
        if token is None or token.revoked_at or not token.person.is_active:
            raise AuthenticationFailed("This token is unknown or revoked, or its account is deactivated.")
        bind_contextvars(person_id=str(token.person_id))
        if token.expires_at <= (now := timezone.now()):
            raise AuthenticationFailed(f"This token expired on {token.expires_at:%Y-%m-%d}. Ask for a new one.")
        if token.person.is_sso:
            _require_recent_sign_in(token.person, now)
        count_request(token.person, now=now)
        token.person.only_agents = frozenset(token.only_agents)
        return token.person, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}
