"""JSON Schemas from agents: checking them, inferring them, and checking values against them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote, unquote

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic_core import SchemaError as UnknownPattern
from pydantic_core import SchemaValidator, core_schema
from referencing import Registry
from referencing.exceptions import Unresolvable

from .amounts import NumberStyle, UnreadableNumber, format_money, in_minor_units, parse_number
from .gate_format import MONEY, MUST
from .values import Json, JsonObject, StandIn, as_text, members, scalar_schema
from .words import counted, label, listed, shorten

TEXT: JsonObject = {"type": "string", "minLength": 1}

ANY: JsonObject = {"x-any": True}
"""A value of which nothing is known. A form takes it as text, unless it reads as JSON."""

_FORMATS = FormatChecker(formats=["uuid", "email"])
_MOST_REFERENCES = 3
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# Python also reads 20310131 and 2031-W05-5, which an agent's own parser may refuse or take for a timestamp.
_FORMAT_TESTS: dict[str, Callable[[str], object]] = {
    "date": lambda text: _DAY.match(text) and date.fromisoformat(text),
    "date-time": lambda text: _DAY.match(text) and datetime.fromisoformat(text),
    "time": lambda text: ":" in text and time.fromisoformat(text),
    "decimal": lambda text: Decimal(text).is_finite(),
}


def has_format(name: str, value: Json) -> bool:
    try:
        return not isinstance(value, str) or bool(_FORMAT_TESTS[name](value))
    except (ValueError, ArithmeticError):
        return False


for _name in _FORMAT_TESTS:
    _FORMATS.checks(_name)(partial(has_format, _name))


def _multiple_of(validator: Any, step: float, value: Json, schema: JsonObject) -> Iterator[ValidationError]:
    """Check `multipleOf` on the numbers as written: in binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> Callable[[str], object]:
    """Compile a pattern with `re`, or else with pydantic, which knows classes such as \\p{L}. Raises ValueError."""
    with suppress(re.error):
        return re.compile(pattern).search
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except UnknownPattern:
        raise ValueError("not a regular expression") from None


def _pattern(validator: Any, pattern: str, value: Json, schema: JsonObject) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matcher(pattern)(value):
        yield ValidationError(f"it does not match {pattern}")


_PATTERNS = FormatChecker(formats=[])
_PATTERNS.checks("regex", raises=ValueError)(lambda pattern: not isinstance(pattern, str) or bool(_matcher(pattern)))
_Validator = validators.extend(Draft202012Validator, {"multipleOf": _multiple_of, "pattern": _pattern})  # type: ignore[no-untyped-call]

_TYPE_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "empty",
}
_SIZES = {
    "maxLength": ("must be at most {} long", "character"),
    "minLength": ("must be at least {} long", "character"),
    "maxItems": ("must have at most {}", "item"),
    "minItems": ("must have at least {}", "item"),
}
_BOUNDS = {
    "maximum": "must be at most {}",
    "minimum": "must be at least {}",
    "exclusiveMaximum": "must be less than {}",
    "exclusiveMinimum": "must be more than {}",
    "multipleOf": "must be a multiple of {}",
    "pattern": "must match the pattern {}",
    "format": "must be a valid {}",
    "const": "must be {}",
}


def check_schema(schema: JsonObject) -> None:
    """Raise ValueError unless values can be checked against this schema without fetching anything."""
    _check_schema_text(json.dumps(schema))


@lru_cache(maxsize=32)  # The check is slow, and each call of a tool brings the same schema.
def _check_schema_text(text: str) -> None:
    schema = json.loads(text)
    references = {part["$ref"] for part in _parts(schema) if isinstance(part.get("$ref"), str)}
    try:
        # A reference may point anywhere in the document, even at something that is no schema.
        for reference in sorted(references | {"#"}):
            Draft202012Validator.check_schema(_follow(reference, schema), format_checker=_PATTERNS)
        for part in _parts(schema):  # These are matched by jsonschema itself, with Python's engine.
            for pattern in keys if isinstance(keys := part.get("patternProperties"), dict) else ():
                re.compile(pattern)
    except re.error as error:
        raise ValueError(f"its schema’s patternProperties cannot be read: {error}") from None
    except SchemaError as error:
        raise ValueError(f"its schema is not valid: {shorten(error.message, 120)}") from None
    for part in _parts(schema):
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


def inlined(schema: Json, root: JsonObject | None = None, *, depth: int = 0) -> Json:
    """The schema with each reference replaced by its target, so that it can be made part of another."""
    if isinstance(schema, list):
        return [inlined(item, root, depth=depth) for item in schema]
    if not isinstance(schema, dict):
        return schema
    root = schema if root is None else root
    if isinstance(schema.get("$ref"), str):
        # A type that contains itself is cut off, and takes any value from there on.
        return inlined(resolve(schema, root), root, depth=depth + 1) if depth < _MOST_REFERENCES else {}
    return {key: inlined(item, root, depth=depth) for key, item in schema.items() if key != "$defs"}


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


def infer_schema(value: object) -> JsonObject:
    """A schema under which an edit keeps the keys and the types that the agent used, JSON's or Python's."""
    if isinstance(value, StandIn):
        return infer_schema(value.content) if value.schema is None else value.schema
    if (parts := members(value)) is not None:
        properties = {key: infer_schema(item) for key, item in parts.items()}
        closed = {"properties": properties, "required": list(parts), "additionalProperties": False}
        return {"type": "object"} | (closed if parts else {})
    if isinstance(value, list | tuple | set | frozenset):
        kinds = [infer_schema(item) for item in value]
        if {"type": "number"} in kinds:
            kinds = [{"type": "number"} if kind == {"type": "integer"} else kind for kind in kinds]
        alike = kinds and all(kind == kinds[0] for kind in kinds)
        return {"type": "array"} | ({"items": kinds[0]} if alike else {})
    return scalar_schema(value)


def field_name(prefix: str, path: Iterable[str | int]) -> str:
    """The name under which both forms and the API report a part of a value: `args.payee.sort_code`."""
    return ".".join([prefix, *(quote(str(step), safe="").replace(".", "%2E") for step in path)])


def read_money(value: Json, terms: JsonObject, style: NumberStyle = NumberStyle.POINT) -> str:
    """An amount, typed or sent as a number, as exact decimal text within its terms."""
    currency = terms["currency"].upper()
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise UnreadableNumber("it must be an amount.")
    number = parse_number(value, currency=currency, style=style) if isinstance(value, str) else Decimal(str(value))
    amount = in_minor_units(number, currency)
    allows_zero = terms.get("allows_zero") is True
    if amount < 0 or not (amount or allows_zero):
        raise UnreadableNumber("it must be zero or more." if allows_zero else "it must be more than zero.")
    if "maximum" in terms and amount > (maximum := Decimal(str(terms["maximum"]))):
        shown = format_money(amount, currency, style)
        limit = format_money(maximum, currency, style)
        raise UnreadableNumber(f"{shown} is more than the {limit} allowed.")
    return str(amount.copy_abs())  # Never "-0.00".


def schema_faults(value: Json, schema: JsonObject, *, prefix: str) -> dict[str, str]:
    """A message for each part of the value that breaks the schema, keyed by `field_name`."""
    validator = _Validator(schema, registry=Registry(), format_checker=_FORMATS)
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


def _types_wanted(error: ValidationError) -> list[str]:
    wanted: list[Any] = [cause.validator_value for cause in error.context or [error] if cause.validator == "type"]
    return [name for names in wanted for name in ([names] if isinstance(names, str) else names)]


def _explain(error: ValidationError) -> Iterator[tuple[list[str | int], str]]:
    path = list(error.absolute_path)
    rule = str(error.validator)
    expected: Any = error.validator_value
    given: Any = error.instance
    schema: Any = error.schema
    if rule == "required":
        yield from (([*path, key], "is required") for key in expected if key not in given)
    elif rule == "additionalProperties" and "patternProperties" not in schema:
        extra = [key for key in given if key not in schema.get("properties", {})]
        yield from (([*path, key], "is not a field that the agent accepts") for key in extra)
    elif names := _types_wanted(error):
        yield path, f"must be {listed(dict.fromkeys(_TYPE_NAMES[name] for name in names))}"
    elif rule == "enum":
        yield path, f"must be {shorten(listed(map(as_text, expected)), 200)}"
    elif rule == "minLength" and not given:
        yield path, "is required"
    elif rule == "pattern" and isinstance(schema.get(MUST), str):
        yield path, shorten(schema[MUST], 200)
    elif rule in _SIZES:
        words, noun = _SIZES[rule]
        yield path, words.format(counted(int(expected), noun))
    elif rule in _BOUNDS:
        yield path, _BOUNDS[rule].format(as_text(expected))
    else:
        yield path, f"is not valid: {shorten(error.message, 160)}"
