"""What applies to every response."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse

from ..domain.errors import Refusal, describe_error
from ..domain.statuses import status_of
from .errors import error_page

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger(__name__)


def no_store(get_response: Handler) -> Handler:
    """Pages hold customers' data, so no browser or proxy may keep them."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Cache-Control"] = "no-store"
        return response

    return respond


class Refusals:
    """The one place where a refusal that no view has a better use for becomes a page."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self._get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal):
            return error_page(request, status_of(error), str(error))
        if isinstance(error, OperationalError | InterfaceError):
            logger.warning("A request failed. %s", describe_error(error))
            return error_page(request, 503, "Try again in a moment. Repeating a decision is safe.")
        return None
