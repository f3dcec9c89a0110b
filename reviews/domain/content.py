"""Which fields of a model hold content: whatever can be about a customer.

Each table, and each part of a review's snapshot, says so once, in its `classified`. Erasure, probes and
search all read that.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from .values import Json, JsonObject

NOBODY = "nobody"


@dataclass(frozen=True, kw_only=True)
class Classified:
    content: tuple[str, ...] = ()
    """Fields that can hold an agent's, a customer's or a reviewer's words or figures, or something made from them."""
    not_content: tuple[str, ...] = ()
    """Fields that hold only our own words, counts, configuration or the details of staff."""

    # For a part of a snapshot.
    schemas: tuple[str, ...] = ()
    """Fields that hold a JSON Schema, whose choices and help can quote content."""

    # For a table.
    belongs_to: str = ""
    """The lookup from a row to the thread, review, probe case or receipt with which it is erased.

    With NOBODY, a row's content is erased only if it names a customer whose mentions are being erased.
    """
    deletes_row: bool = False
    """Whether erasure deletes the row. Otherwise each content field becomes null, or else its default."""
    erased_as: Mapping[str, object] = field(default_factory=dict)
    """What a content field becomes instead."""


def classified_of(model: object) -> Classified:
    """The `classified` of a model or an instance. It is empty if the model declares none."""
    return getattr(model, "classified", None) or Classified()


def content_in(part: BaseModel) -> Iterator[tuple[str, Json]]:
    """Each content field of a snapshot or of a part of one, at any depth, with its name."""
    for name in classified_of(part).content:
        value = getattr(part, name)
        if inner := _parts_in(value):
            for each in inner:
                yield from content_in(each)
        else:
            yield name, list(value) if isinstance(value, tuple) else value


def with_content_changed(
    part: BaseModel, change: Callable[[str, Json], Json], change_schema: Callable[[Json], Json]
) -> JsonObject:
    """The part as JSON. `change` is given the name and the value of each content field, at any depth."""
    data = part.model_dump(mode="json")
    classified = classified_of(part)
    for name in classified.content:
        value = getattr(part, name)
        if inner := [with_content_changed(each, change, change_schema) for each in _parts_in(value)]:
            data[name] = inner if isinstance(value, tuple) else inner[0]
        else:
            data[name] = change(name, data[name])
    for name in classified.schemas:
        data[name] = change_schema(data[name])
    return data


def _parts_in(value: object) -> list[BaseModel]:
    values = value if isinstance(value, tuple) else (value,)
    return [each for each in values if isinstance(each, BaseModel)]
