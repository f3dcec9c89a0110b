"""Every error of the API as RFC 9457 problem details."""

from collections.abc import Iterator
from typing import Any

from rest_framework.exceptions import APIException, UnsupportedMediaType, ValidationError
from rest_framework.response import Response

from ..domain.errors import Invalid, Refusal, TooOften
from ..domain.values import to_json
from ..web.statuses import problem, status_of

MEDIA_TYPE = "application/problem+json"


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        fields = dict(_flatten(error.detail, ""))
        error = Invalid(" ".join(f"“{name}”: {text}" for name, text in fields.items()), fields)
    if isinstance(error, Refusal):
        reply = _reply(status_of(error), str(error), error.fields if isinstance(error, Invalid) else None)
        if isinstance(error, TooOften):
            reply["Retry-After"] = error.seconds
        return reply
    if isinstance(error, UnsupportedMediaType):
        return _reply(error.status_code, "Send JSON, with the header “Content-Type: application/json”.")
    if isinstance(error, APIException):
        reply = _reply(error.status_code, str(error.detail))
        if challenge := getattr(error, "auth_header", None):
            reply["WWW-Authenticate"] = challenge
        return reply
    return None


def _reply(status: int, detail: str, fields: dict[str, str] | None = None) -> Response:
    # Messages quote the caller's own keys, which may not be encodable as they came.
    return Response(to_json(problem(status, detail, fields)), status=status, content_type=MEDIA_TYPE)


def _flatten(detail: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, item in detail.items():
            yield from _flatten(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, " ".join(map(str, detail)) if isinstance(detail, list) else str(detail)
