"""Querysets that are turned into SQL once. On the busiest paths that work costs several times what the query does.

    @compiled
    def _claims_on(review_id: UUID) -> QuerySet[Claim]:
        return Claim.objects.filter(review=review_id)

    _claims_on(review.pk)  # a list

The function is called once for each shape of its arguments. Ids, times, numbers and texts reach it as placeholders,
which it may only put into the query. A person reaches it with only what decides their access. Any other argument must
be hashable, and is part of the shape. It must read nothing else that can change.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, Generic, NoReturn, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models import Expression, QuerySet

from . import prepared

P = ParamSpec("P")
R = TypeVar("R")

_FIELDS = {UUID: models.UUIDField, datetime: models.DateTimeField, str: models.TextField, int: models.BigIntegerField}
_SHAPES_KEPT = 128


class Shape(ABC):
    """What a row's `as_shape()` returns."""

    @abstractmethod
    def stand_in(self) -> object: ...


@dataclass(frozen=True)
class _Place:
    """Where in a call's arguments a value is to be found."""

    position: int


class _Placeholder(Expression):
    def __init__(self, position: int, kind: type) -> None:
        super().__init__(output_field=_FIELDS[kind]())
        self.place = _Place(position)

    def as_sql(self, compiler: object, connection: object) -> tuple[str, Any]:
        # With no type, PostgreSQL would take the time in `$1 - interval` for another interval.
        return "%s::timestamptz" if isinstance(self.output_field, models.DateTimeField) else "%s", (self.place,)


def _shape(argument: object) -> Hashable:
    if isinstance(argument, models.Model):  # It compares by its id alone, so it must say what else of it counts.
        return argument.as_shape()  # type: ignore[attr-defined,no-any-return]
    return type(argument) if argument != "" and type(argument) in _FIELDS else argument


def _stand_in(position: int, shape: Any) -> object:
    if isinstance(shape, Shape):
        return shape.stand_in()
    return _Placeholder(position, shape) if isinstance(shape, type) and shape in _FIELDS else shape


def _refuse_query(*_: object) -> NoReturn:
    raise AssertionError("a compiled query would remember what this one returns")


class _Statement(Generic[R]):
    def __init__(self, rows: "QuerySet[Any, R]", *, replans: bool) -> None:
        self._replans = replans
        self._rows, self._compiler = rows, rows.all().query.get_compiler(DEFAULT_DB_ALIAS)
        self._values: list[object] = []
        try:
            sql, parameters = self._compiler.as_sql()
        except EmptyResultSet:
            self._sql = ""
            return
        self._sql = sql % tuple(map(self._write, parameters))
        converters = self._compiler.get_converters([each[0] for each in self._compiler.select])
        self._compiler.get_converters = lambda _: converters

    def _write(self, parameter: object) -> str:
        """Constants go into the text, or a plan that is kept could use no partial index. Whose it is stays out."""
        is_ids = isinstance(parameter, list) and all(isinstance(each, UUID) for each in parameter)
        if not (is_ids or isinstance(parameter, _Place | UUID | Decimal)):
            return str(connection.ops.compose_sql("%s", [parameter]))  # type: ignore[attr-defined]
        self._values.append(parameter)
        return f"${len(self._values)}"

    def fetch(self, arguments: Sequence[object], around: str = "{}") -> list[Any]:
        if not self._sql:
            return []
        assert not self._rows.query.select_for_update or connection.in_atomic_block, "the lock would end at once"
        values = [arguments[each.position] if isinstance(each, _Place) else each for each in self._values]
        return prepared.run(around.format(self._sql), values, replans=self._replans)[0]

    def rows(self, arguments: Sequence[object]) -> list[R]:
        """Django makes the objects, as it would from its own query."""
        if not (found := self.fetch(arguments)):
            return []
        compiler: Any = copy.copy(self._compiler)
        compiler.execute_sql = lambda *_, **__: [found]
        rows: Any = self._rows.all()
        rows.query.get_compiler = lambda *_, **__: compiler
        return list(rows)


class compiled(Generic[P, R]):  # noqa: N801
    def __init__(
        self, build: "Callable[P, QuerySet[Any, R]]", *, kept: int = _SHAPES_KEPT, replans: bool = False
    ) -> None:
        """A shape takes about 100 kB, and one that names a person is that person's alone."""
        self._build: Callable[..., QuerySet[Any, R]] = build
        self._replans = replans
        self._statement = lru_cache(kept, typed=True)(self._compile)

    def _compile(self, *shapes: Hashable) -> _Statement[R]:
        with connection.execute_wrapper(_refuse_query):
            return _Statement(self._build(*(_stand_in(*each) for each in enumerate(shapes))), replans=self._replans)

    def _for(self, arguments: Sequence[object], named: object) -> _Statement[R]:
        assert not named, "give the arguments by position"
        return self._statement(*map(_shape, arguments))

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> list[R]:
        return self._for(arguments, named).rows(arguments)

    def first(self, *arguments: P.args, **named: P.kwargs) -> R | None:
        """It adds neither an order nor a limit."""
        return next(iter(self(*arguments, **named)), None)

    def exists(self, *arguments: P.args, **named: P.kwargs) -> bool:
        return bool(self._for(arguments, named).fetch(arguments, "SELECT WHERE EXISTS ({})"))

    def count(self, *arguments: P.args, **named: P.kwargs) -> int:
        found = self._for(arguments, named).fetch(arguments, "SELECT count(*) FROM ({}) AS counted")
        return int(found[0][0]) if found else 0
