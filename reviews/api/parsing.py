"""Request bodies: strict JSON, bounded in depth. Middleware has bounded their size, files included."""

import string
from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser

from ..domain.errors import Invalid, TooLarge
from ..domain.files import without_files
from ..domain.values import JsonObject, as_text, depth_of, parse_json

_IN_A_FILE = f"{string.ascii_letters}{string.digits}+/\\".encode()


class StrictJSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        content = stream.read()
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        # Before parsing, since it is the commas and the brackets that would fill the memory.
        if len(content) > limit and len(content.translate(None, _IN_A_FILE)) > limit:
            raise _too_large(limit)
        try:
            body = parse_json(content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise Invalid("The body is not UTF-8.") from None
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("The body must be a JSON object.")
        if depth_of(body) > settings.MEREHAVEN_MAX_DEPTH + 1:
            raise Invalid(f"The body is nested more than {settings.MEREHAVEN_MAX_DEPTH} levels deep.")
        if len(content) > limit and not _fits_without_its_files(body, limit):
            raise _too_large(limit)
        return body


def _fits_without_its_files(body: JsonObject, limit: int) -> bool:
    bare = without_files(body)
    return bare is not body and len(as_text(bare).encode(errors="replace")) <= limit


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"The request’s body is larger than {limit:,} bytes, not counting files. Shorten it.")
