"""Rewriting a JSON Schema of an older draft, as MCP servers and Zod give them, in the keywords of 2020-12."""

from ..domain.values import Json, JsonObject

_HOLD_SCHEMAS = {
    *("items", "prefixItems", "additionalItems", "contains", "additionalProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
}
_NAME_SCHEMAS = {"properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas"}


def in_current_draft(schema: Json) -> Json:
    if isinstance(schema, list):
        return [in_current_draft(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return _with_current_keywords({key: _part(key, item) for key, item in schema.items() if key != "$schema"})


def _part(key: str, item: Json) -> Json:
    if key in _NAME_SCHEMAS and isinstance(item, dict):
        return {name: in_current_draft(each) for name, each in item.items()}
    return in_current_draft(item) if key in _HOLD_SCHEMAS else item


def _with_current_keywords(schema: JsonObject) -> JsonObject:
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        if "additionalItems" in schema:
            schema["items"] = schema.pop("additionalItems")
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
    if isinstance(schema.get("dependencies"), dict):
        for name, needed in schema.pop("dependencies").items():
            schema.setdefault("dependentRequired" if isinstance(needed, list) else "dependentSchemas", {})[name] = (
                needed
            )
    return schema
