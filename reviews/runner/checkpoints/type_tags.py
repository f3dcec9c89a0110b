"""Keeping the classes that LangGraph's encoder would drop before they reach a checkpoint.

It flattens whatever is inside a pydantic model, such as a tool message's artifact, and writes an enum that is a
dict's key as its bare value. Here those get the same tags as anywhere else, so LangGraph's own reader still loads
the bytes. A value with neither is written exactly as LangGraph writes it.
"""

import dataclasses
import sys
from collections import deque
from collections.abc import Iterable
from enum import Enum
from typing import Any

import ormsgpack
from langgraph.checkpoint.serde import jsonplus
from langgraph.checkpoint.serde._msgpack import SAFE_MSGPACK_TYPES
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from langgraph.types import Interrupt, Send
from pydantic import BaseModel

from .project_classes import Project, classes_in_annotation, find_class, is_data_class, is_model, is_named_tuple

ENUM_KEYED = ("builtins", "dict")
"""The tag of a dict with enums for keys. It holds the dict as LangGraph writes it, and then the real keys."""

_PLAIN = frozenset({str, int, float, bool, bytes, type(None)})


def tagged(value: Any, project: Project) -> Any:
    """Tag the objects in a value with their classes, ready for LangGraph's encoder."""
    if type(value) in _PLAIN or _is_plain_message(value):
        return value
    if isinstance(value, Enum):
        return _tag(jsonplus.EXT_CONSTRUCTOR_SINGLE_ARG, value, tagged(value.value, project))
    if isinstance(value, dict):
        return _keep_keys({key: tagged(item, project) for key, item in value.items()}, project)
    if isinstance(value, list) or type(value) is tuple:
        return [tagged(item, project) for item in value]
    if isinstance(value, set | frozenset | deque):
        return _tag(jsonplus.EXT_CONSTRUCTOR_SINGLE_ARG, value, [tagged(item, project) for item in value])
    return _tagged_object(value, project)


def _is_plain_message(value: Any) -> bool:
    """Whether it is one of LangChain's messages with no object inside, as nearly every message is."""
    if not type(value).__module__.startswith("langchain_core.messages.") or not isinstance(value, BaseModel):
        return False
    return not value.__pydantic_extra__ and _are_plain(vars(value).values())


def _are_plain(values: Iterable[Any]) -> bool:
    for value in values:
        cls = type(value)
        if cls in _PLAIN:
            continue
        if cls is dict:
            if value and not (_PLAIN.issuperset(map(type, value)) and _are_plain(value.values())):
                return False
        elif cls is not list or (value and not _are_plain(value)):
            return False
    return True


def _tagged_object(value: Any, project: Project) -> Any:
    cls = type(value)
    if isinstance(value, BaseModel):
        fields = _fields(value, value.model_dump(), project, in_own=project.owns(cls.__module__))
        return _tag(jsonplus.EXT_PYDANTIC_V2, value, fields, "model_validate_json")
    if is_model(cls):
        fields = _fields(value, value.dict(), project, in_own=project.owns(cls.__module__))
        return _tag(jsonplus.EXT_PYDANTIC_V1, value, fields)
    if isinstance(value, _DeltaSnapshot):
        return _DeltaSnapshot(tagged(value.value, project))
    if isinstance(value, Send):
        return Send(value.node, tagged(value.arg, project), timeout=value.timeout)
    if isinstance(value, Interrupt) or cls.__module__ == _DeltaSnapshot.__module__:
        return value  # A payload is only shown, and the saver's own records have their own tags.
    if is_named_tuple(cls):
        return _tag(jsonplus.EXT_CONSTRUCTOR_KW_ARGS, value, tagged(value._asdict(), project))
    if dataclasses.is_dataclass(cls):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(cls)}
        return _tag(jsonplus.EXT_CONSTRUCTOR_KW_ARGS, value, tagged(fields, project))
    return value


def _tag(code: int, value: object, *contents: object) -> ormsgpack.Ext:
    cls = type(value)
    name = cls.__name__
    if name != cls.__qualname__:
        # By its short name, a nested or local class could come back as another class of that name.
        module = sys.modules.get(cls.__module__)
        if module is None or find_class(module, name) is not cls:
            name = cls.__qualname__
    return ormsgpack.Ext(code, jsonplus._msgpack_enc((cls.__module__, name, *contents)))


def _keep_keys(items: dict[Any, Any], project: Project) -> Any:
    if not any(_has_enum(key) for key in items if type(key) is not str):
        return items
    contents = (*ENUM_KEYED, items, [tagged(key, project) for key in items])
    return ormsgpack.Ext(jsonplus.EXT_CONSTRUCTOR_SINGLE_ARG, jsonplus._msgpack_enc(contents))


def _has_enum(key: object) -> bool:
    return isinstance(key, Enum) or (isinstance(key, tuple) and any(_has_enum(part) for part in key))


def _fields(model: Any, dumped: Any, project: Project, *, in_own: bool) -> Any:
    """A model's dump, with the objects that it flattened put back."""
    if getattr(model, "__pydantic_root_model__", False):
        return _put_back(model.root, dumped, project, type(model).model_fields["root"].annotation, in_own)
    if not isinstance(dumped, dict):
        return dumped
    live = vars(model) | (getattr(model, "__pydantic_extra__", None) or {})
    for name, flat in dumped.items():
        if name in live and type(live[name]) not in _PLAIN:
            field = type(model).model_fields.get(name) if isinstance(model, BaseModel) else None
            dumped[name] = _put_back(live[name], flat, project, field.annotation if field else Any, in_own)
    return dumped


def _put_back(live: Any, flat: Any, project: Project, annotation: Any, in_own: bool) -> Any:
    """Restore the objects of `live` in `flat`, its pydantic dump, unless a custom serializer changed the shape."""
    if not isinstance(flat, dict | list | tuple | set | frozenset | deque) and not _is_root_model(live):
        return flat
    cls = type(live)
    if cls is not dict and cls is not list and is_data_class(cls):
        if isinstance(live, BaseModel) and _is_only_class(cls, annotation):
            return _fields(live, flat, project, in_own=in_own)  # Validation will build it.
        # A provider's objects in a message are kept as plain data, as their own libraries expect.
        if in_own or project.owns(cls.__module__) or (cls.__module__, cls.__name__) in SAFE_MSGPACK_TYPES:
            return tagged(live, project)
    elif isinstance(live, dict) and isinstance(flat, dict) and live.keys() == flat.keys():
        items = {key: _put_back(live[key], flat[key], project, annotation, in_own) for key in live}
        return _keep_keys(items, project)
    elif isinstance(live, list | tuple) and isinstance(flat, list | tuple) and len(live) == len(flat):
        return [_put_back(*pair, project, annotation, in_own) for pair in zip(live, flat, strict=True)]
    elif isinstance(live, set | frozenset | deque) and type(flat) is cls:
        return tagged(live, project)
    return flat


def _is_root_model(value: object) -> bool:
    return getattr(type(value), "__pydantic_root_model__", False)


def _is_only_class(cls: type, annotation: Any) -> bool:
    """Whether a field's annotation leaves validation no choice but to build this class from a dict."""
    return set(classes_in_annotation(annotation)) - _PLAIN == {cls}
