"""The checks on every signed-in request: the idle timeout, a compulsory second step, and the rate limit."""

from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect
from structlog.contextvars import bind_contextvars

from ...core.viewer import showing_to
from ...domain.roles import STAFF
from ...domain.words import minutes_as_words
from ...models import Person
from ...web.errors import explain
from ...web.middleware import Middleware
from ...web.pages import Request, page
from ..rate_limits import count_request

_ACTIVE_AT = "active_at"
_PRECISION_SECONDS = 10
_POLLS = ("idle", "pulse")
_BEFORE_A_SECOND_STEP = ("authenticator", "sign-out", "idle")


def _note_activity(request: HttpRequest) -> None:
    request.session[_ACTIVE_AT] = timezone.now().timestamp()


def begin(request: HttpRequest) -> None:
    """Give a new login a fixed end. If activity put it off, the identity provider would never be asked again."""
    request.session.set_expiry(timezone.now() + timedelta(seconds=settings.SESSION_COOKIE_AGE))
    _note_activity(request)


def _idle_seconds(request: HttpRequest) -> float:
    now = timezone.now().timestamp()
    return now - float(request.session.setdefault(_ACTIVE_AT, now))


def seconds_left(request: HttpRequest) -> int:
    return int(60 * settings.MEREHAVEN_IDLE_MINUTES - _idle_seconds(request))


class OwnFormats(Middleware):
    """Show times and numbers on a page as its reader has chosen."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with showing_to(lambda: None if request.path.startswith("/api/") else request.user):
            return super().__call__(request)


class SessionChecks(Middleware):
    def process_view(self, request: Request, view: Callable[..., object], *arguments: object) -> HttpResponse | None:
        try:
            if not request.path.startswith("/api/") and isinstance(request.user, Person):
                return _check(request)
        except Exception as error:
            if reply := explain(request, error):
                return reply
            raise
        return None


def _check(request: Request) -> HttpResponse | None:
    person = request.user
    name = request.resolver_match.url_name if request.resolver_match else ""
    bind_contextvars(person_id=str(person.pk))
    if seconds_left(request) <= 0:
        logout(request)
        messages.info(
            request,
            f"You were signed out after {minutes_as_words(settings.MEREHAVEN_IDLE_MINUTES)} without activity. "
            "Any draft is saved.",
        )
        return None
    count_request(person, now=timezone.now())
    # A page that refreshes itself is not a person at the desk.
    is_poll = request.method == "GET" and (bool(request.htmx) or name in _POLLS)
    if not is_poll and _idle_seconds(request) > _PRECISION_SECONDS:
        _note_activity(request)
    lacks_step = settings.MEREHAVEN_REQUIRE_TOTP and person.has_password and not person.totp_secret
    if lacks_step and name not in _BEFORE_A_SECOND_STEP:
        url = reverse("authenticator")
        return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
    return None


@page(STAFF, "GET", "POST")
def idle(request: Request) -> HttpResponse:
    """How long the login has left. Like any other POST, this one is activity."""
    return JsonResponse({"seconds_left": seconds_left(request)})
