"""Request bodies: strict JSON, bounded in depth. Middleware has bounded their size."""

from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser

from ..domain.errors import Invalid
from ..domain.values import depth_of, parse_json


class StrictJSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            body = parse_json(stream.read().decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise Invalid("The body is not UTF-8.") from None
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("The body must be a JSON object.")
        if depth_of(body) > settings.MEREHAVEN_MAX_DEPTH + 1:
            raise Invalid(f"The body is nested more than {settings.MEREHAVEN_MAX_DEPTH} levels deep.")
        return body
