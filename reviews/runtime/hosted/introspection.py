"""Loading a hosted graph to learn its nodes and its input, for registration."""

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin

from django.conf import settings
from langgraph.pregel import Pregel
from pydantic import BaseModel, create_model

from ...domain.errors import Invalid
from ...domain.schemas import field_types
from ...domain.threads import RESERVED_STATE
from ...domain.values import JsonObject, to_json
from ..configfiles import GraphSource
from ..loop import OutOfTime, wait_for
from ..project_file import FILE_NAME
from .loading import BrokenGraph, Graph, load
from .thread import open_thread


@dataclass(frozen=True)
class GraphInfo:
    nodes: tuple[str, ...]
    """One in a subgraph is written `outer|inner`."""
    input_schema: JsonObject
    input_fields: dict[str, str]


def inspect_graph(source: GraphSource) -> GraphInfo:
    """Load a graph and describe it. A factory is called once. Raises BrokenGraph."""
    load(source)
    try:
        with open_thread(source, "outline") as thread:
            graph = wait_for(thread.graph(), seconds=settings.MEREHAVEN_TIME_LIMIT_SECONDS)
    except OutOfTime:
        raise BrokenGraph(source, "its factory did not return within the time limit.") from None
    subgraphs = [(path, inner) for path, inner in graph.get_subgraphs(recurse=True) if isinstance(inner, Pregel)]
    nodes = (*graph.nodes, *(f"{path}|{node}" for path, inner in subgraphs for node in inner.nodes))
    _check_mappings(source, graph)
    return GraphInfo(nodes, _input_schema(graph), _input_fields(graph))


def _check_mappings(source: GraphSource, graph: Graph) -> None:
    """Refuse an answer mapping that can never apply: its breakpoint would lack the answers that its author meant."""
    for mapping in source.settings.answer_mappings:
        if mapping.breakpoint and mapping.breakpoint not in graph.nodes:
            raise Invalid(f"{FILE_NAME}: “{source.name}” has no node “{mapping.breakpoint}” to stop at.")
        if unknown := mapping.state_keys - (graph.channels.keys() - set(RESERVED_STATE)):
            raise Invalid(f"{FILE_NAME}: the state of “{source.name}” has no “{min(unknown)}” that an answer can set.")


def _input_fields(graph: Graph) -> dict[str, str]:
    with suppress(Exception):  # State may hold types that have no JSON Schema.
        return field_types(to_json(graph.get_input_jsonschema()))
    # Before Python 3.12 pydantic also refuses `typing.TypedDict`, so take the fields one at a time.
    builder = getattr(graph, "builder", None)
    channels = builder.schemas.get(builder.input_schema, {}) if builder else {}
    return {name: _type_of(getattr(channel, "typ", Any)) for name, channel in channels.items() if name != "__root__"}


def _type_of(hint: Any) -> str:
    origin = get_origin(hint)
    arguments = [each for each in get_args(hint) if each is not NoneType]
    if origin in (Annotated, Required, NotRequired) or (origin in (Union, UnionType) and len(arguments) == 1):
        return _type_of(arguments[0])
    with suppress(Exception):
        return field_types(create_model("Input", field=(hint, ...)).model_json_schema())["field"]
    kind = origin or hint
    if isinstance(kind, type) and issubclass(kind, Mapping | BaseModel):
        return "object"
    return "array" if isinstance(kind, type) and issubclass(kind, Sequence | Set) else "string"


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
