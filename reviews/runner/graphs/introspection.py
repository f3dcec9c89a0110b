"""Describing a graph's nodes, input and context, so that it can be registered."""

import dataclasses
import inspect
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin

from langgraph.pregel import Pregel
from pydantic import BaseModel, TypeAdapter

from ...domain.values import JsonObject, to_json
from ..messages import GraphInfo
from .loading import Graph


def describe_graph(graph: Graph) -> GraphInfo:
    subgraphs = [(path, inner) for path, inner in graph.get_subgraphs(recurse=True) if isinstance(inner, Pregel)]
    return GraphInfo(
        nodes=(*graph.nodes, *(f"{path}|{node}" for path, inner in subgraphs for node in inner.nodes)),
        state_keys=tuple(graph.channels),
        input_schema=_input_schema(graph),
        input_shape=_input_shape(graph),
        context_schema=_context_schema(graph.context_schema),
    )


def _input_shape(graph: Graph) -> JsonObject:
    with suppress(Exception):  # State may hold types that have no JSON Schema.
        return dict(to_json(graph.get_input_jsonschema()))
    # Before Python 3.12 pydantic also refuses `typing.TypedDict`, so take the fields one at a time.
    builder = getattr(graph, "builder", None)
    channels = builder.schemas.get(builder.input_schema, {}) if builder else {}
    shapes = {name: _shape_of(getattr(each, "typ", Any)) for name, each in channels.items() if name != "__root__"}
    definitions = {name: part for shape in shapes.values() for name, part in shape.pop("$defs", {}).items()}
    return {"properties": shapes, "$defs": definitions}


def _shape_of(hint: Any) -> JsonObject:
    origin = get_origin(hint)
    arguments = [each for each in get_args(hint) if each is not NoneType]
    if origin in (Annotated, Required, NotRequired) or (origin in (Union, UnionType) and len(arguments) == 1):
        return _shape_of(arguments[0])
    with suppress(Exception):
        return dict(to_json(TypeAdapter(hint).json_schema()))
    kind = origin or hint
    if isinstance(kind, type) and issubclass(kind, Mapping | BaseModel):
        return {"type": "object"}
    return {"type": "array" if isinstance(kind, type) and issubclass(kind, Sequence | Set) else "string"}


def _input_schema(graph: Graph) -> JsonObject:
    """The schema that input is checked against. It refuses only what is sure to fail in the graph.

    LangGraph enforces no TypedDict, and a lax pydantic model takes more than its schema lists.
    """
    declared = getattr(getattr(graph, "builder", None), "input_schema", None)
    if declared is None or "__root__" in graph.channels:
        return {}
    if not (isinstance(declared, type) and issubclass(declared, BaseModel) and declared.model_config.get("strict")):
        return {"type": "object"}
    return dict(to_json(declared.model_json_schema()))


def _context_schema(declared: Any) -> JsonObject:
    """The schema that a context is checked against. It refuses a key that is missing, or that the class cannot take."""
    if isinstance(declared, type) and issubclass(declared, BaseModel):
        if declared.__pydantic_decorators__.model_validators or declared.model_config.get("populate_by_name"):
            return {}
        needed = {each.alias or name: each.is_required() for name, each in declared.model_fields.items()}
        takes_others = declared.model_config.get("extra") != "forbid"
    elif dataclasses.is_dataclass(declared):
        parameters = inspect.signature(declared).parameters.values()  # type: ignore[arg-type]
        needed = {each.name: each.default is each.empty for each in parameters if each.kind is not each.VAR_KEYWORD}
        takes_others = any(each.kind is each.VAR_KEYWORD for each in parameters)
    else:
        needed = dict.fromkeys(getattr(declared, "__annotations__", ()), False)
        takes_others = True
    if not needed:
        return {}
    return {
        "type": "object",
        "properties": {name: {} for name in needed},
        "required": [name for name, is_needed in needed.items() if is_needed],
        "additionalProperties": takes_others,
    }
