"""The HTTP status of each refusal, for pages and the API alike."""

from http import HTTPStatus

from ..domain.errors import Conflict, Invalid, NotAllowed, NotVisible, Refusal, TooLarge, TooOften

_STATUSES = {
    Invalid: HTTPStatus.BAD_REQUEST,
    NotAllowed: HTTPStatus.FORBIDDEN,
    NotVisible: HTTPStatus.NOT_FOUND,
    Conflict: HTTPStatus.CONFLICT,
    TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    TooOften: HTTPStatus.TOO_MANY_REQUESTS,
}


def status_of(refusal: Refusal) -> HTTPStatus:
    return next(status for kind, status in _STATUSES.items() if isinstance(refusal, kind))


def problem(status: int, detail: str, fields: dict[str, str] | None = None) -> dict[str, object]:
    """An RFC 9457 problem document."""
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": int(status), "detail": detail}
    return document | ({"errors": fields} if fields else {})
