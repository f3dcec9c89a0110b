"""Forms generated from a JSON Schema: the fields to show, and the value that they were filled in with.

A field left as it was shown keeps the agent's exact value, whatever showing it as text would have lost.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum

from .amounts import parse_number
from .mappings import MISSING
from .schemas import MONEY, field_name, read_money, resolve
from .values import MAX_EXACT_INTEGER, Json, JsonObject, as_text, parse_json
from .words import label, shorten

FormData = Mapping[str, Sequence[str]]

_MAX_DEPTH = 4
_MAX_ROWS = 50
_AMOUNT_NAMES = re.compile("amount|price|total|cost|fee|limit|balance|sum", re.IGNORECASE)


class Kind(StrEnum):
    GROUP = "group"
    ROWS = "rows"
    CHOICE = "choice"
    CHOICES = "choices"
    MONEY = "money"
    INTEGER = "integer"
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"
    LONG_TEXT = "long_text"
    JSON = "json"


@dataclass
class Field:
    name: str
    label: str
    kind: Kind
    schema: JsonObject
    initial: Json = MISSING
    required: bool = False
    nullable: bool = False
    texts: Sequence[str] = ()
    """What its inputs hold."""
    children: list["Field"] = field(default_factory=list)
    value: Json = MISSING
    error: str = ""

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""

    @property
    def before(self) -> str:
        return "" if self.initial is MISSING or self.initial is None else _shown(self.initial, self.kind)

    @property
    def choices(self) -> list[tuple[str, str]]:
        return [(as_text(option), _option_label(option)) for option in self.schema["enum"] if option is not None]

    @property
    def hint(self) -> str:
        terms = self.schema.get(MONEY, {})
        limits = {
            "at least": self.schema.get("minimum"),
            "at most": terms.get("maximum", self.schema.get("maximum")),
        }
        parts = [f"in {terms['currency']}"] if terms else []
        parts += [f"{words} {limit}" for words, limit in limits.items() if limit is not None]
        parts += ["like 2031-01-31T09:30:00Z"] * (self.schema.get("format") == "date-time")
        parts += ["written as JSON"] * (self.kind is Kind.JSON)
        limits_text = label(", ".join(parts)) + "." if parts else ""
        return f"{shorten(as_text(self.schema.get('description', '')), 300)} {limits_text}".strip()

    def walk(self) -> Iterator["Field"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def faults(self) -> dict[str, str]:
        return {part.name: part.error for part in self.walk() if part.error}


def build_form(
    schema: JsonObject, *, name: str, title: str, initial: Json = MISSING, data: FormData | None = None
) -> Field:
    """The form as first shown or, given what was submitted, as filled in."""
    return _Builder(schema, data).field(schema, name, title, initial, required=True, depth=0)


@dataclass(frozen=True)
class _Builder:
    root: JsonObject
    data: FormData | None

    def field(
        self,
        declared: Json,
        name: str,
        title: str,
        initial: Json,
        *,
        required: bool,
        depth: int,
        in_new_row: bool = False,
    ) -> Field:
        schema, nullable = self._simplify(declared)
        if initial is MISSING and not in_new_row and not name.startswith("args"):
            initial = schema.get("default", MISSING)
        made = Field(name, title, self._kind(schema, initial, depth), schema, initial, required, nullable)
        if made.kind is Kind.GROUP:
            self._group(made, depth, in_new_row)
        elif made.kind is Kind.ROWS:
            self._rows(made, depth)
        elif made.kind is Kind.CHOICES:
            self._choices(made)
        else:
            self._single(made)
        return made

    def _simplify(self, declared: Json) -> tuple[JsonObject, bool]:
        """One branch of the schema to ask for, and whether null is allowed too."""
        schema = resolve(declared, self.root)
        if isinstance(schema.get("type"), list):
            schema = schema | {"anyOf": [{"type": name} for name in schema["type"]]}
        branches = [resolve(branch, self.root) for branch in schema.get("anyOf") or schema.get("oneOf") or ()]
        real = [branch for branch in branches if branch.get("type") != "null"]
        if real and all("const" in branch for branch in real):
            schema = schema | {"enum": [branch["const"] for branch in real]}
        elif len(real) == 1 or [branch.get("type") for branch in real] == ["number", "string"]:  # A Decimal.
            schema = schema | real[0]
        if "const" in schema or schema.get("type") == "boolean":
            schema = schema | {"enum": [schema["const"]] if "const" in schema else [True, False]}
        return schema, len(real) < len(branches)

    def _kind(self, schema: JsonObject, initial: Json, depth: int) -> Kind:
        kind, absent = schema.get("type"), initial is MISSING or initial is None
        if MONEY in schema:
            return Kind.MONEY
        if "enum" in schema:
            return Kind.CHOICE
        if schema.get("properties") and depth < _MAX_DEPTH and (absent or isinstance(initial, dict)):
            return Kind.GROUP
        fits = absent or (isinstance(initial, list) and len(initial) < _MAX_ROWS)
        if kind == "array" and schema.get("items") and "prefixItems" not in schema and depth < _MAX_DEPTH and fits:
            return (
                Kind.CHOICES
                if "enum" in resolve(schema["items"], self.root) and schema.get("uniqueItems")
                else Kind.ROWS
            )
        if kind == "string" and (absent or isinstance(initial, str)):
            return _text_kind(schema, "" if absent else initial)
        return Kind(kind) if kind in ("integer", "number") else Kind.JSON

    def _group(self, group: Field, depth: int, in_new_row: bool) -> None:
        before = group.initial if isinstance(group.initial, dict) else {}
        value = dict(before)
        for key, declared in group.schema["properties"].items():
            title = shorten(as_text(resolve(declared, self.root).get("title") or label(key)), 80)
            title = label(key) if title == label(key).title() else title  # pydantic's own titles are in Title Case.
            required = key in group.schema.get("required", ())
            child = self.field(
                declared,
                field_name(group.name, [key]),
                title,
                before.get(key, MISSING),
                required=required,
                depth=depth + 1,
                in_new_row=in_new_row,
            )
            group.children.append(child)
            if child.value is MISSING:
                value.pop(key, None)
            else:
                value[key] = child.value
        optional = depth and (group.nullable or not group.required)
        group.value = _absent(group) if optional and not before and _is_blank(group) else value

    def _rows(self, rows: Field, depth: int) -> None:
        """The rows there are, and a blank one to add with. Clearing a row removes it."""
        before, values = rows.initial if isinstance(rows.initial, list) else [], []
        for index in range(_MAX_ROWS):
            name, initial = field_name(rows.name, [index]), before[index] if index < len(before) else MISSING
            row = self.field(
                rows.schema["items"],
                name,
                f"{rows.label} {index + 1}",
                initial,
                required=True,
                depth=depth + 1,
                in_new_row=initial is MISSING,
            )
            rows.children.append(row)
            if not _is_blank(row) or (initial is not MISSING and _untouched(row)):
                values.append(row.value)
            elif index >= len(before) and not self._has_text(field_name(rows.name, [index + 1])):
                break
        keep_absent = (
            not values and not before and (rows.initial is None or (rows.initial is MISSING and not rows.required))
        )
        rows.value = rows.initial if keep_absent else [value for value in values if value is not MISSING]

    def _has_text(self, prefix: str) -> bool:
        given = (self.data or {}).items()
        return any(f"{name}.".startswith(f"{prefix}.") and "".join(texts).strip() for name, texts in given)

    def _choices(self, boxes: Field) -> None:
        boxes.schema = boxes.schema | {"enum": resolve(boxes.schema["items"], self.root)["enum"]}
        shown = [as_text(item) for item in boxes.initial] if isinstance(boxes.initial, list) else []
        boxes.texts = shown if self.data is None else self.data.get(boxes.name, ())
        chosen = [option for option in boxes.schema["enum"] if as_text(option) in boxes.texts]
        untouched = set(boxes.texts) == set(shown) and not (boxes.initial is MISSING and boxes.required)
        boxes.value = boxes.initial if untouched else chosen

    def _single(self, single: Field) -> None:
        given = self.data.get(single.name) if self.data is not None else None
        single.texts = [_plain(given[-1] if given else single.before)]
        if _untouched(single) and single.initial is not MISSING:
            single.value = single.initial
        elif not single.text.strip():
            cleared = isinstance(single.initial, str) and single.kind in (Kind.TEXT, Kind.LONG_TEXT)
            single.value = "" if cleared and not single.nullable else _absent(single)
        else:
            try:
                single.value = _read(single)
            except ValueError as error:
                single.error = f"{single.label}: {error}"


def _text_kind(schema: JsonObject, text: str) -> Kind:
    if schema.get("format") == "date" and re.fullmatch(r"(\d{4}-\d\d-\d\d)?", text):
        return Kind.DATE
    return Kind.LONG_TEXT if len(text) > 60 or "\n" in text or "\r" in text else Kind.TEXT


def _plain(text: str) -> str:
    """Browsers send every line break as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _shown(value: Json, kind: Kind) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) if kind is Kind.JSON else as_text(value)


def _option_label(option: Json) -> str:
    return ("Yes" if option else "No") if isinstance(option, bool) else label(as_text(option))


def _untouched(part: Field) -> bool:
    return all(leaf.text == _plain(leaf.before) for leaf in part.walk() if not leaf.children)


def _is_blank(part: Field) -> bool:
    return not any(text.strip() for leaf in part.walk() for text in leaf.texts)


def _absent(part: Field) -> Json:
    return None if part.nullable and (part.required or part.initial is not MISSING) else MISSING


def _read(single: Field) -> Json:
    text = single.text
    match single.kind:
        case Kind.MONEY:
            return read_money(text, single.schema[MONEY])
        case Kind.INTEGER | Kind.NUMBER:
            is_amount = single.kind is Kind.INTEGER or bool(_AMOUNT_NAMES.search(single.name))
            return _exact(parse_number(text, is_amount=is_amount), whole=single.kind is Kind.INTEGER)
        case Kind.CHOICE:
            return next((option for option in single.schema["enum"] if as_text(option) == text), text)
        case Kind.JSON:
            try:
                return parse_json(text)
            except ValueError as error:
                raise ValueError(f"this is not valid JSON ({error}). Text needs double quotes.") from None
        case _:
            return text


def _exact(number: Decimal, *, whole: bool) -> int | float:
    if whole and number != int(number):
        raise ValueError(f"{number} is not a whole number.")
    if abs(number) > MAX_EXACT_INTEGER or Decimal(str(float(number))) != number:
        raise ValueError(f"{number} has too many digits to be sent exactly.")
    return int(number) if number == int(number) else float(number)
