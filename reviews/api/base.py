"""What the API's views share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from django.conf import settings
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from pydantic import BaseModel, ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from ..core.access import require
from ..core.paging import PAGE_SIZE
from ..domain.errors import Invalid
from ..domain.roles import Role
from ..domain.words import listed, shorten
from ..models import Person
from .problems import MEDIA_TYPE

F = TypeVar("F", bound=Callable[..., Any])
M = TypeVar("M", bound=BaseModel)

_LONGEST_PAGE = settings.MEREHAVEN_MAX_PAGE_SIZE


class Serializer(serializers.Serializer[Any]):
    """A request's or a reply's fields. Operations do the saving."""


class Text(serializers.CharField):
    """Text as it came: not trimmed, and never made out of a number."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("This must be text.")
        return data


@extend_schema_field({"type": ["object", "array", "string", "number", "boolean"]})
class AnyJSON(serializers.JSONField):
    """The parser has already read it, and the domain checks it."""

    def to_internal_value(self, data: Any) -> Any:
        return data


@extend_schema_field({"type": "object"})
class AnyObject(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("This must be an object.")
        return data


class Note(Serializer):
    message = Text()


class Paging(Serializer):
    cursor = serializers.CharField(required=False, allow_blank=True, help_text="From a list’s `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=_LONGEST_PAGE, default=min(PAGE_SIZE, _LONGEST_PAGE))


_PROBLEM = inline_serializer(
    "Problem",
    {
        "type": serializers.CharField(),
        "title": serializers.CharField(),
        "status": serializers.IntegerField(),
        "detail": serializers.CharField(),
        "errors": serializers.DictField(child=serializers.CharField(), required=False),
    },
)


class Endpoint(APIView):
    roles: frozenset[Role]
    person: Person

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        assert isinstance(request.user, Person)
        self.person = request.user
        require(self.person, self.roles)

    def body(self, shape: type[Serializer]) -> dict[str, Any]:
        return _validated(shape, dict(self.request.data))

    def query(self, shape: type[Serializer]) -> dict[str, Any]:
        return _validated(shape, {name: value for name, value in self.request.query_params.dict().items() if value})

    def listing(self, results: Sequence[object], next_cursor: str | None) -> Response:
        following = next_cursor and replace_query_param(self.request.build_absolute_uri(), "cursor", next_cursor)
        return Response({"results": results, "next": following})


class DownloadEndpoint(Endpoint):
    http_method_names = ["get", "options"]  # HEAD would record an export that sends nothing.

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Ignore Accept, so that a caller who wants only the file's type still gets a refusal as JSON."""
        return super().perform_content_negotiation(request, force=True)


def _validated(shape: type[Serializer], given: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the fields, refusing unknown ones: ignoring `requestedBy` would quietly switch off maker-checker."""
    serializer = shape(data=dict(given))
    for name in given:
        if name not in serializer.fields:
            short = shorten(name, 40)
            raise Invalid.at(short, f"There is no field “{short}” here, only {listed(serializer.fields, 'and')}.")
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def parsed(model: type[M], fields: Mapping[str, Any]) -> M:
    """Read a body's fields into one of the domain's values."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = shorten(".".join(map(str, first["loc"])), 60)
        raise Invalid.at(where, f"“{where}”: {first['msg']}.") from None


def documented(summary: str, responses: Mapping[Any, Any], **more: Any) -> Callable[[F], F]:
    problems = {(status, MEDIA_TYPE): _PROBLEM for status in (400, 401, 403, 404, 409, 413, 415, 429, 503)}
    too_long = {(414, "text/html"): str}  # The web server refuses it before Merehaven sees it.
    return extend_schema(summary=summary, responses={**responses, **problems, **too_long}, **more)


def list_of(shape: type[Serializer]) -> Any:
    fields = {"results": shape(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(f"{shape.__name__}List", fields)
