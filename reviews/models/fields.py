"""Column types and guards that several models share."""

import json
from collections.abc import Iterable
from enum import Enum
from typing import Any

import pgtrigger
from django.db import models

from ..domain.words import label


class OrderedJSONField(models.Field):
    """JSON kept as written. `jsonb` would reorder what an agent showed and rewrite its numbers."""

    def db_type(self, connection: object) -> str:
        return "text"

    def from_db_value(self, value: str | None, expression: object, connection: object) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False, allow_nan=False)


def choices(members: Iterable[Enum]) -> list[tuple[Any, str]]:
    return [(member.value, label(member.name.lower())) for member in members]


def append_only() -> list[pgtrigger.Trigger]:
    return [
        pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete),
        never_truncated(),
    ]


def never_truncated() -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name="never_truncated",
        when=pgtrigger.Before,
        operation=pgtrigger.Truncate,
        level=pgtrigger.Statement,
        func="RAISE EXCEPTION 'Cannot truncate %', TG_TABLE_NAME;",
    )
