"""Request bodies: bounded in size, and strict JSON."""

from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser

from ..domain.errors import Invalid, TooLarge
from ..domain.values import MAX_DEPTH, depth_of, parse_json


def too_large() -> TooLarge:
    return TooLarge(f"The request’s body is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")


class StrictJSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        content = stream.read(limit + 1)
        if len(content) > limit:
            raise too_large()
        try:
            body = parse_json(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise Invalid("The body is not UTF-8.") from None
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("The body must be a JSON object.")
        if depth_of(body) > MAX_DEPTH + 1:
            raise Invalid(f"The body is nested more than {MAX_DEPTH} levels deep.")
        return body
