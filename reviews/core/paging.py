"""Keyset paging: a page costs the same however deep it is, and rows that come and go shift nothing."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import F, Field, Func, Model, QuerySet, Value
from django.db.models.lookups import GreaterThan, LessThan

from ..domain.errors import Invalid

M = TypeVar("M", bound=Model)

PAGE_SIZE = 50
COUNT_CAP = 1000


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    next_cursor: str | None


class _Row(Func):
    function = "ROW"
    output_field: "Field[Any, Any]" = Field()


def page_of(
    rows: QuerySet[M],
    order: Sequence[str],
    *,
    cursor: str = "",
    descending: bool = False,
    size: int = PAGE_SIZE,
) -> Page[M]:
    """The page of rows after the cursor. `order` names columns that together are unique and never null."""
    if cursor:
        beyond = LessThan if descending else GreaterThan
        rows = rows.filter(beyond(_Row(*map(F, order)), _Row(*_decode(cursor, rows.model, order))))
    found = list(rows.order_by(*(f"-{name}" if descending else name for name in order))[: size + 1])
    if len(found) <= size:
        return Page(found, None)
    key = json.dumps([str(getattr(found[size - 1], name)) for name in order])
    return Page(found[:size], base64.urlsafe_b64encode(key.encode()).decode().rstrip("="))


def _decode(cursor: str, model: type[Model], order: Sequence[str]) -> list[Value]:
    fields: list[Any] = [model._meta.get_field(name) for name in order]
    try:
        parts = json.loads(base64.urlsafe_b64decode(cursor + "=="))
        values = [field.to_python(part + "") for field, part in zip(fields, parts, strict=True)]
        if any(getattr(value, "tzinfo", True) is None for value in values):
            raise ValueError("a time without a zone")
        values = [value.astimezone(UTC) if isinstance(value, datetime) else value for value in values]
        return [Value(value, field) for field, value in zip(fields, values, strict=True)]
    except (ValueError, TypeError, ValidationError, RecursionError, OverflowError):
        raise Invalid.at("cursor", "This is not a cursor from this list. Start again from its first page.") from None


def capped_count(rows: QuerySet[Any], cap: int = COUNT_CAP) -> int:
    """Count the rows, stopping at one more than `cap`, so that counting never reads a whole table."""
    return rows.order_by().values_list(Value(1))[: cap + 1].count()
