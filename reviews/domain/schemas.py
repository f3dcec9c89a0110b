"""JSON Schemas from agents: checking them, inferring them, and checking values against them."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from .amounts import UnreadableNumber, format_money, in_minor_units, parse_number
from .values import Json, JsonObject, as_text
from .words import label, listed, shorten

MONEY = "x-money"
"""The keyword of an amount: `{"currency": "GBP", "maximum": "80.00"}`. Amounts are positive decimal text."""

TEXT: JsonObject = {"type": "string", "minLength": 1}

_FORMATS = FormatChecker(formats=["uuid", "email"])
_FORMATS.checks("date", ValueError)(lambda v: not isinstance(v, str) or bool(date.fromisoformat(v)))
_FORMATS.checks("date-time", ValueError)(lambda v: not isinstance(v, str) or bool(datetime.fromisoformat(v)))

_TYPE_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "empty",
}
_BOUNDS = {
    "maximum": "must be at most {}",
    "minimum": "must be at least {}",
    "exclusiveMaximum": "must be less than {}",
    "exclusiveMinimum": "must be more than {}",
    "multipleOf": "must be a multiple of {}",
    "maxLength": "must be at most {} characters long",
    "minLength": "must be at least {} characters long",
    "maxItems": "must have at most {} items",
    "minItems": "must have at least {} items",
    "pattern": "must match the pattern {}",
    "format": "must be a valid {}",
    "const": "must be {}",
}


def check_schema(schema: JsonObject) -> None:
    """Raise ValueError unless values can be checked against this schema without fetching anything."""
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"its schema is not valid: {shorten(error.message, 120)}") from None
    for part in _parts(schema):
        if isinstance(reference := part.get("$ref"), str):
            _follow(reference, schema)
        if MONEY in part:
            _check_money(part[MONEY])


def _parts(schema: Json) -> Iterator[JsonObject]:
    if isinstance(schema, dict):
        yield schema
    if isinstance(schema, dict | list):
        for item in schema.values() if isinstance(schema, dict) else schema:
            yield from _parts(item)


def _check_money(terms: Json) -> None:
    try:
        in_minor_units(Decimal(str(terms.get("maximum", 1))), terms["currency"].upper())
    except (AttributeError, KeyError, ArithmeticError, ValueError):
        raise ValueError(f"its schema’s {MONEY} needs a currency, and a maximum in that currency") from None


def _follow(reference: str, root: JsonObject) -> Json:
    if not (reference == "#" or reference.startswith("#/")):
        raise ValueError(f"its schema refers to “{shorten(reference, 80)}”, which is outside it")
    target: Json = root
    try:
        for step in reference.split("/")[1:]:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            target = target[int(key) if isinstance(target, list) else key]
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"its schema refers to “{shorten(reference, 80)}”, which it lacks") from None
    return target


def resolve(schema: Json, root: JsonObject) -> JsonObject:
    """The schema with its own references followed."""
    for _ in range(16):
        if not isinstance(schema, dict):
            break
        if not isinstance(schema.get("$ref"), str):
            return schema
        target = _follow(schema["$ref"], root)
        siblings = {key: item for key, item in schema.items() if key != "$ref"}
        # A model's title and docstring describe the class, not the field that uses it.
        shared = target if isinstance(target, dict) else {}
        schema = {key: item for key, item in shared.items() if key not in ("title", "description")} | siblings
    return {}


def field_types(schema: Json) -> dict[str, str]:
    """Each property's JSON type; "string" where there is no single one."""
    root = schema if isinstance(schema, dict) else {}
    try:
        properties = resolve(root, root).get("properties", {})
        return {name: _single_type(resolve(part, root), root) for name, part in properties.items()}
    except (ValueError, AttributeError, TypeError):
        return {}


def _single_type(schema: JsonObject, root: JsonObject) -> str:
    branches = [resolve(branch, root) for branch in schema.get("anyOf") or schema.get("oneOf") or [schema]]
    types = {branch.get("type") for branch in branches if isinstance(branch.get("type"), str)} - {"null"}
    return str(types.pop()) if len(types) == 1 else "string"


def infer_schema(value: Json) -> JsonObject:
    """A schema under which an edit keeps the keys and the types that the agent used."""
    if isinstance(value, dict):
        properties = {key: infer_schema(item) for key, item in value.items()}
        closed = {"properties": properties, "required": list(value), "additionalProperties": False}
        return {"type": "object"} | (closed if value else {})
    if isinstance(value, list):
        kinds = [infer_schema(item) for item in value]
        alike = kinds and all(kind == kinds[0] for kind in kinds)
        return {"type": "array"} | ({"items": kinds[0]} if alike else {})
    names: dict[type, str] = {bool: "boolean", int: "integer", float: "number", str: "string"}
    return {"type": names[type(value)]} if value is not None else {}


def field_name(prefix: str, path: Iterable[str | int]) -> str:
    """The name under which both forms and the API report a part of a value: `args.payee.sort_code`."""
    return ".".join([prefix, *(quote(str(step), safe="").replace(".", "%2E") for step in path)])


def read_money(value: Json, terms: JsonObject) -> str:
    """An amount, typed or sent as a number, as exact decimal text within its terms."""
    currency = terms["currency"].upper()
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UnreadableNumber("it must be an amount.")
    number = parse_number(value, currency=currency) if isinstance(value, str) else Decimal(str(value))
    amount = in_minor_units(number, currency)
    if amount <= 0:
        raise UnreadableNumber("it must be more than zero.")
    if "maximum" in terms and amount > (maximum := Decimal(str(terms["maximum"]))):
        shown, limit = format_money(amount, currency), format_money(maximum, currency)
        raise UnreadableNumber(f"{shown} is more than the {limit} allowed.")
    return str(amount)


def schema_faults(value: Json, schema: JsonObject, *, prefix: str) -> dict[str, str]:
    """A message for each part of the value that breaks the schema, keyed by `field_name`."""
    validator = Draft202012Validator(schema, registry=Registry(), format_checker=_FORMATS)
    faults: dict[str, str] = {}
    try:
        for error in validator.iter_errors(value):
            for path, complaint in _explain(_most_telling(error)):
                name = next((step for step in reversed(path) if isinstance(step, str)), prefix)
                faults.setdefault(field_name(prefix, path), f"{shorten(label(name), 60)} {complaint}.")
    except (RecursionError, Unresolvable):
        return {prefix: "The agent’s schema refers to itself or to something missing, so nothing can meet it."}
    return faults


def _most_telling(error: ValidationError) -> ValidationError:
    """Of a union's failures, prefer one from a branch whose type the value has."""
    telling = [cause for cause in error.context or () if cause.validator != "type" or cause.relative_path]
    return _most_telling(best_match(telling)) if telling else error


def _explain(error: ValidationError) -> Iterator[tuple[list[str | int], str]]:
    path, rule = list(error.absolute_path), str(error.validator)
    expected: Any = error.validator_value
    given: Any = error.instance
    schema: Any = error.schema
    if rule == "required":
        yield from (([*path, key], "is required") for key in expected if key not in given)
    elif rule == "additionalProperties" and "patternProperties" not in schema:
        extra = [key for key in given if key not in schema.get("properties", {})]
        yield from (([*path, key], "is not a field that the agent accepts") for key in extra)
    elif rule == "type":
        names = [expected] if isinstance(expected, str) else expected
        yield path, f"must be {listed(_TYPE_NAMES[name] for name in names)}"
    elif rule == "enum":
        yield path, f"must be {shorten(listed(map(as_text, expected)), 200)}"
    elif rule == "minLength" and not given:
        yield path, "is required"
    elif rule in _BOUNDS:
        yield path, _BOUNDS[rule].format(as_text(expected))
    else:
        yield path, f"is not valid: {shorten(error.message, 160)}"
