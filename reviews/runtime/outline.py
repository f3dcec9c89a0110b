"""What registration learns by loading a hosted graph."""

from dataclasses import dataclass

from django.conf import settings
from pydantic import BaseModel

from ..domain.configfiles import GraphSource
from ..domain.schemas import field_types
from ..domain.values import JsonObject, to_json
from .hosted import Hosted
from .loading import BrokenGraph, Graph, load
from .loop import OutOfTime, wait_for


@dataclass(frozen=True)
class Outline:
    nodes: tuple[str, ...]
    input_schema: JsonObject
    input_fields: dict[str, str]


def outline(source: GraphSource) -> Outline:
    """Raises BrokenGraph. A factory is called once."""
    load(source)
    try:
        with Hosted(source).read("outline") as thread:
            graph = wait_for(thread.graph(), seconds=settings.MEREHAVEN_TIME_LIMIT_SECONDS)
    except OutOfTime:
        raise BrokenGraph(source, "its factory did not return within the time limit.") from None
    return Outline(tuple(graph.nodes), _input_schema(graph), _input_fields(graph))


def _input_fields(graph: Graph) -> dict[str, str]:
    try:
        return field_types(to_json(graph.get_input_jsonschema()))
    except Exception:  # State may hold types that have no JSON Schema.
        return {}


def _input_schema(graph: Graph) -> JsonObject:
    """Only what is sure to fail in the graph is refused up front.

    LangGraph enforces no TypedDict, and a lax pydantic model takes more than its schema lists.
    """
    declared = getattr(getattr(graph, "builder", None), "input_schema", None)
    if declared is None or "__root__" in graph.channels:
        return {}
    if not (isinstance(declared, type) and issubclass(declared, BaseModel) and declared.model_config.get("strict")):
        return {"type": "object"}
    return dict(to_json(declared.model_json_schema()))
