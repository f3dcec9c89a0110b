"""JSON values: the one form in which anything from an agent is stored, compared and shown.

`to_json` yields only what both PostgreSQL and RFC 8785 accept. What they refuse becomes text that still
reads as the original, and `restore` undoes that for the way back.
"""

import base64
import dataclasses
import hashlib
import json
import math
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum, Flag
from typing import Any, TypeAlias
from uuid import UUID

from pydantic import BaseModel

from .errors import Invalid
from .words import shorten

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

MAX_DEPTH = 32
MAX_EXACT_INTEGER = 2**53 - 1
CUT_OFF_DEPTH = 2 * MAX_DEPTH
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_FORMAT_OF = {datetime: "date-time", date: "date", time: "time", UUID: "uuid", Decimal: "decimal"}


@dataclasses.dataclass(frozen=True)
class StandIn:
    """Takes the place of a part of a payload that has one of the agent's own types, and so stays in its runner."""

    path: tuple[str | int, ...]
    """Where the real value lies in the payload."""
    content: Any
    """The value as JSON. Its members or items may be stand-ins in their turn."""
    schema: JsonObject | None = None
    """For a value with no parts: the schema under which an edit keeps its type."""


def content_of(value: Any) -> Any:
    return value.content if isinstance(value, StandIn) else value


def to_json(value: object, _depth: int = 0) -> Json:
    """Any Python value as JSON. Never raises."""
    if _depth > CUT_OFF_DEPTH:
        return "(nested too deeply to show)"
    if type(value) is str:  # Most values are, and the checks below would be most of the work.
        return storable(value)
    if value is None or type(value) is bool:
        return value
    if isinstance(value, StandIn):
        return to_json(value.content, _depth)
    if isinstance(value, Enum):
        value = value.value
    if (parts := members(value, _depth)) is not None:
        return {name: to_json(item, _depth + 1) for name, item in parts.items()}
    if isinstance(value, list | tuple | deque):
        return [to_json(item, _depth + 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((to_json(item, _depth + 1) for item in value), key=in_order)
    return _scalar(value)


def members(value: object, _depth: int = 0) -> dict[str, Any] | None:
    """The parts of a mapping, a model or a dataclass under their JSON names. None for any other value."""
    if isinstance(value, StandIn):
        value = value.content
    elif isinstance(value, BaseModel):
        value = dict(iter(value))  # Without `iter`, a field called "keys" would be taken for the method.
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if not isinstance(value, Mapping):
        return None
    result: dict[str, Any] = {}
    for key, item in value.items():
        name = as_text(to_json(key, _depth + 1))
        while name in result:  # 1 and "1" are different keys in Python.
            name += "′"
        result[name] = item
    return result


def _scalar(value: object) -> Json:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if abs(value) <= MAX_EXACT_INTEGER else str(Decimal(value))
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        return "base64:" + base64.b64encode(value).decode()
    try:
        return storable(str(value))
    except Exception:  # The agent's own `__str__`.
        return f"(a {type(value).__name__} that cannot be shown)"


def scalar_schema(value: object) -> JsonObject:
    """The schema under which an edit keeps the type of a value that has no parts."""
    if isinstance(value, Enum) and not isinstance(value, Flag):
        return {"enum": [to_json(member) for member in type(value)]}
    shown = to_json(value)
    if type(value) in _FORMAT_OF and not (isinstance(value, Decimal) and not value.is_finite()):
        return {"type": "string", "format": _FORMAT_OF[type(value)]}
    if isinstance(value, int) and not isinstance(value, Enum) and isinstance(shown, str):
        return {"type": "string", "pattern": "^-?[0-9]+$"}
    names: dict[type, str] = {bool: "boolean", int: "integer", float: "number", str: "string"}
    return {"type": names[type(shown)]} if type(shown) in names else {}


def storable(text: str) -> str:
    """Text with NUL shown as ␀, and each lone surrogate as its escape."""
    return _UNSTORABLE.sub(lambda found: "␀" if found[0] == "\0" else f"\\u{ord(found[0]):04x}", text)


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def in_order(value: Json) -> str:
    """A key by which JSON values sort alike in every process."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def canonical(value: Json) -> bytes:
    import rfc8785  # Not at the top: runners import this module, and a project may lack the package.

    return rfc8785.dumps(value)


def digest(value: Json) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def same(left: Json, right: Json) -> bool:
    """Equality as JSON sees it: 1 is 1.0, but is not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def strings_in(value: Json) -> Iterator[str]:
    """Every string in a value, at any depth, apart from its keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def depth_of(value: Json) -> int:
    depth = 0
    level = [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth


_REBUILDERS: dict[type, Callable[[Any], object]] = {
    Decimal: lambda edited: Decimal(str(edited)),
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
    UUID: lambda edited: UUID(str(edited)),
    float: float,
    int: lambda edited: int(edited) if isinstance(edited, str) else edited,
}


def restore(edited: Json, original: object) -> object:
    """An edited value in the agent's own types. Untouched parts are the agent's own objects."""
    if same(edited, to_json(original)):
        return original
    if isinstance(original, StandIn):
        return dataclasses.replace(original, content=edited)  # Its runner does the rest.
    if isinstance(edited, dict) and (parts := members(original)) is not None:
        return _restore_members(edited, original, parts)
    if isinstance(edited, list) and isinstance(original, list | tuple | set | frozenset) and original:
        return _restore_items(edited, original)
    rebuild = type(original) if isinstance(original, Enum) else _REBUILDERS.get(type(original))
    if rebuild and not isinstance(edited, bool):
        with suppress(ValueError, TypeError, ArithmeticError):
            return rebuild(edited)
    return edited


def _restore_members(edited: JsonObject, original: Any, parts: dict[str, Any]) -> object:
    # A recorded edit has its keys sorted, so the agent's order is put back too.
    restored = {name: restore(edited[name], part) for name, part in parts.items() if name in edited}
    restored |= {name: item for name, item in edited.items() if name not in parts}
    if isinstance(original, BaseModel):
        return original.model_copy(update=restored)
    if isinstance(original, Mapping):
        own_keys = dict(zip(parts, original, strict=True))
        return {own_keys.get(name, name): item for name, item in restored.items()}
    with suppress(TypeError, ValueError):
        return dataclasses.replace(original, **restored)
    return restored


def _restore_items(edited: list[Json], original: Collection[Any]) -> object:
    """Restore an edited list. An item that only moved is still the agent's own object."""
    own = list(original)
    unchanged = {in_order(to_json(item)): item for item in own}
    items = []
    for index, item in enumerate(edited):
        here = own[min(index, len(own) - 1)]
        moved = unchanged.get(in_order(to_json(item)), here)
        items.append(here if same(item, to_json(here)) else restore(item, moved))
    if type(original) in (tuple, set, frozenset):
        with suppress(TypeError):  # An edit may have added what a set cannot hold.
            return type(original)(items)  # type: ignore[call-arg]
    return items


def require_exact(value: Json, *, field: str) -> None:
    """Refuse a caller's JSON if it could not be stored and passed on exactly as it came."""
    if depth_of(value) > MAX_DEPTH:
        raise Invalid.at(field, f"“{field}” is nested more than {MAX_DEPTH} levels deep.")
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item.keys(), *item.values()]
        elif isinstance(item, list):
            pending += item
        elif not same(_scalar(item), item):
            raise Invalid.at(field, f"“{field}” holds {_inexact_part(item)}")


def _inexact_part(item: object) -> str:
    if isinstance(item, str):
        return "a NUL or a broken Unicode character. Remove it."
    if isinstance(item, int):
        return "a whole number too large for JSON to carry exactly. Send it as text."
    return "a number that is not finite."


def exact_float(number: Decimal | str) -> float:
    """Convert to a float. Raises ValueError for a number that would reach the agent as a different one."""
    nearest = float(number)
    shown = shorten(str(number), 40)
    if not math.isfinite(nearest):
        raise ValueError(f"{shown} is so large that it is not finite.")
    with suppress(ArithmeticError):
        if Decimal(str(nearest)) == Decimal(number):
            return nearest
    raise ValueError(f"{shown} has too many digits to be sent exactly.")


def parse_json(text: str) -> Json:
    """Parse JSON strictly. Raises ValueError with a sentence that names the fault."""
    try:
        return json.loads(
            text, object_pairs_hook=_without_repeats, parse_constant=_no_constant, parse_float=exact_float
        )
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}") from None
    except ValueError as error:
        raise ValueError(str(error).removesuffix(".")) from None
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep") from None


def _without_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    result: JsonObject = {}
    for key, item in pairs:
        if key in result:
            raise ValueError(f"the key “{storable(key)}” appears twice")
        result[key] = item
    return result


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")
