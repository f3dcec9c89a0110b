"""What applies to every request and response."""

import logging
import re
import time
from collections.abc import Callable, Mapping
from uuid import uuid4

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from structlog.contextvars import bind_contextvars, clear_contextvars

from ..core import tracing
from ..domain.files import MAX_BODY_FILE_BYTES
from .errors import error_page, explain

Handler = Callable[[HttpRequest], HttpResponse]

_GIVEN_ID = re.compile(r"[\w.=-]{8,100}", re.ASCII)
_TAKES_FILES_IN_JSON = re.compile(r"/api/v1/(threads/([\w-]+/input/)?|requests/([\w-]+/reports/)?)")
_TAKES_AN_UPLOAD = re.compile(r"/reviews/[\w-]+/submit/")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

logger = logging.getLogger(__name__)


class Middleware:
    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self._get_response(request)


class RequestLogging(Middleware):
    """Give each request an id, a log line and a span. They name the route, since the address may hold a secret."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        given = request.headers.get("X-Request-ID", "")
        began = time.monotonic()
        request_id = given if _GIVEN_ID.fullmatch(given) else uuid4().hex
        method = request.method
        clear_contextvars()
        bind_contextvars(request_id=request_id)
        with tracing.span("request", "SERVER", parent=request.headers) as span:
            response = self._get_response(request)
            route = f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"
            name = f"{method if method in _METHODS else 'OTHER'} {route}"
            span.describe(name, {"http.route": route, "http.response.status_code": response.status_code})
            took = round(1000 * (time.monotonic() - began))
            logger.info("%s", name, extra={"status": response.status_code, "duration_ms": took})
        response["X-Request-ID"] = request_id
        return response

    def process_view(self, request: HttpRequest, view: object, _: object, arguments: Mapping[str, object]) -> None:
        for noun in ("review", "thread"):
            is_api = request.path.startswith(f"/api/v1/{noun}s/")
            if found := arguments.get("id" if is_api else f"{noun}_id"):
                bind_contextvars(**{f"{noun}_id": str(found)})


def no_store(get_response: Handler) -> Handler:
    """Forbid browsers and proxies to cache any page, since pages hold customers' data."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Cache-Control"] = "no-store"
        return response

    return respond


def body_limit(path: str, content_type: str) -> int:
    """The most bytes that a request may have. Where it can carry files, the rest of it is measured again later."""
    is_upload = content_type.startswith("multipart/form-data") and _TAKES_AN_UPLOAD.fullmatch(path)
    has_files = is_upload or _TAKES_FILES_IN_JSON.fullmatch(path)
    return int(settings.DATA_UPLOAD_MAX_MEMORY_SIZE) + (MAX_BODY_FILE_BYTES if has_files else 0)


def bounded_bodies(get_response: Handler) -> Handler:
    """Refuse a body that is too large before any is read. Django's own limit leaves out uploaded files."""

    def respond(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or "0"
        limit = body_limit(request.path, request.content_type or "")
        if str(length).isdecimal() and int(length) > limit:
            return error_page(request, 413, f"The request’s body is larger than {limit:,} bytes. Shorten it.")
        return get_response(request)

    return respond


class Refusals(Middleware):
    """Turn a refusal that the view did not catch into an error page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return explain(request, error)
