"""The schemas of a graph's tools, which an edit is held to."""

from typing import Any
from weakref import WeakKeyDictionary

from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from pydantic import BaseModel

from ...domain.values import JsonObject, to_json

_known_schemas: WeakKeyDictionary[ToolNode, dict[str, JsonObject]] = WeakKeyDictionary()
"""Making a schema takes milliseconds, and every pause needs them all."""


def tool_schemas(graph: Pregel[Any, Any, Any, Any]) -> dict[str, JsonObject]:
    """The argument schemas of the graph's tools, by name. Batched middleware sends none."""
    schemas: dict[str, JsonObject] = {}
    for node in graph.nodes.values():
        if isinstance(node.bound, ToolNode):
            if node.bound not in _known_schemas:
                _known_schemas[node.bound] = _schemas_in(node.bound)
            schemas |= _known_schemas[node.bound]
    return schemas


def _schemas_in(node: ToolNode) -> dict[str, JsonObject]:
    schemas = {}
    for name, tool in node.tools_by_name.items():
        try:
            schema = tool.tool_call_schema
            is_model = isinstance(schema, type) and issubclass(schema, BaseModel)
            schemas[name] = to_json(schema.model_json_schema() if is_model else schema)  # type: ignore[union-attr]
        except Exception:  # A tool with no JSON Schema gets one inferred from its arguments instead.
            continue
    return {name: schema for name, schema in schemas.items() if isinstance(schema, dict)}
