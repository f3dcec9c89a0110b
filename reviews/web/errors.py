"""Error pages. Under the API's routes they are problem details instead."""

import logging
from http import HTTPStatus

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import DisallowedHost, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from psycopg.errors import DiskFull

from ..domain.errors import Refusal, TooOften, describe_error
from ..domain.values import storable
from .pages import back
from .statuses import problem, status_of

_HEADINGS = {
    400: "That could not be done",
    403: "This is not open to you",
    404: "There is nothing here",
    409: "Things have moved on",
    413: "That is too large",
    429: "That is too many for now",
    500: "Something went wrong",
    502: "Single sign-on did not work",
    503: "The database is out of reach",
}

logger = logging.getLogger(__name__)


def error_page(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(problem(status, detail), status=status, content_type="application/problem+json")
    context = {"heading": _HEADINGS[status], "detail": storable(detail)}
    # Without the request, a server error's page needs nothing from the database.
    signed_in = status < HTTPStatus.INTERNAL_SERVER_ERROR and hasattr(request, "user")
    return HttpResponse(render_to_string("error.html", context, request if signed_in else None), status=status)


def explain(request: HttpRequest, error: Exception) -> HttpResponse | None:
    """The error page for a refusal or a database outage. None for any other error."""
    if isinstance(error, Refusal):
        reply = error_page(request, status_of(error), str(error))
        if isinstance(error, TooOften):
            reply["Retry-After"] = error.seconds
        return reply
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("A request failed. %s", describe_error(error))
        if isinstance(error.__cause__, DiskFull):
            return error_page(request, 503, "The database’s disk is full. Try again once an operator has made room.")
        return error_page(request, 503, "Try again in a moment. Repeating a decision is safe.")
    return None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFieldsSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        return error_page(request, 413, f"A form may hold {limit:,} fields. Go back and shorten it.")
    if isinstance(exception, DisallowedHost):
        return error_page(request, 400, "Merehaven does not answer to this host name. See MEREHAVEN_HOSTS.")
    return error_page(request, 400, "The request was malformed.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, "Your role does not allow this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " Addresses here end with a slash."
    return error_page(request, 404, f"There is no such address.{hint}")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_page(request, 500, "The cause is in the server’s log. Check whether your last step took effect.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in changes the token, so a sign-in page that was left open in another tab is out of date."""
    if request.resolver_match and request.resolver_match.url_name in ("sign-in", "demo-sign-in", "sign-in-code"):
        if request.user.is_authenticated:
            messages.info(request, f"You are already signed in as {request.user}, from another tab.")
            return back(request, "home")
        messages.info(request, "That page was out of date. Sign in again.")
        return redirect("sign-in")
    return error_page(request, 403, "This form is out of date. Go back, reload the page and try again.")
