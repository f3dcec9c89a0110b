"""`save()` for the busiest paths: the same columns and values, in SQL that is written once. No signal is sent."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import AutoField, Field, Model

from . import prepared


def _values(row: Model, fields: Iterable["Field[Any, Any]"]) -> list[object]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]


def update(row: Model, *names: str) -> None:
    """Store these fields of a row that exists. If none is named, all that have been read or set."""
    names = names or tuple(
        field.name for field in row._meta.concrete_fields if field.attname in vars(row) and not field.primary_key
    )
    sql, fields = _update(type(row), names)
    if prepared.run(sql, _values(row, fields))[1] != 1:
        raise row.DoesNotExist(f"{row._meta.label} {row.pk} has gone.")  # type: ignore[attr-defined]


@cache
def _update(model: type[Model], names: Sequence[str]) -> tuple[str, list[Any]]:
    fields: list[Any] = [model._meta.get_field(name) for name in dict.fromkeys(names)]
    changes = ", ".join(f'"{field.column}" = ${number}' for number, field in enumerate(fields, 1))
    sql = f'UPDATE {model._meta.db_table} SET {changes} WHERE "{model._meta.pk.column}" = ${len(fields) + 1}'
    return sql, [*fields, model._meta.pk]


def insert(*rows: Model) -> None:
    """In one statement. Each row is given the values that the database makes for it."""
    sql, given, made = _insert(tuple(map(type, rows)))
    values = [value for row, fields in zip(rows, given, strict=True) for value in _values(row, fields)]
    [(_, *returned)], _ = prepared.run(sql, values)
    for (place, name), value in zip(made, returned, strict=True):
        setattr(rows[place], name, value)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insert(models: Sequence[type[Model]]) -> tuple[str, list[list[Any]], list[tuple[int, str]]]:
    """The statement, each row's fields that it takes, and the row and the name of each value that it returns."""
    steps, given, made, taken = [], [], [], 0
    for place, model in enumerate(models):
        fields: Sequence[Any] = model._meta.concrete_fields
        theirs = [field for field in fields if isinstance(field, AutoField) or field.has_db_default()]
        given.append(ours := [field for field in fields if field not in theirs])
        made += [(place, field.attname) for field in theirs]
        columns = ", ".join(f'"{field.column}"' for field in ours)
        numbers = ", ".join(f"${taken + number}" for number, _ in enumerate(ours, 1))
        steps.append(f"row{place} AS (INSERT INTO {model._meta.db_table} ({columns}) VALUES ({numbers}) RETURNING *)")
        taken += len(ours)
    returned = "".join(f', (SELECT "{name}" FROM row{place})' for place, name in made)
    return f"WITH {', '.join(steps)} SELECT true{returned}", given, made
