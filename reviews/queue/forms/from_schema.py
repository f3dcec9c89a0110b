"""Forms generated from a JSON Schema: the fields to show, and the value that they were filled in with.

A field left as it was shown keeps the agent's exact value, whatever showing it as text would have lost.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ...core.viewer import number_style
from ...domain.amounts import NumberStyle, parse_number
from ...domain.errors import Invalid
from ...domain.files import is_a_file
from ...domain.gate_format import MONEY
from ...domain.mappings import MISSING
from ...domain.proposals import is_document
from ...domain.schemas import ANY, field_name, has_format, infer_schema, read_money, resolve
from ...domain.values import MAX_EXACT_INTEGER, Json, JsonObject, as_text, exact_float, parse_json, require_exact
from ...domain.words import label, shorten
from .fields import Field, FieldKind, Moves

__all__ = ["Field", "FormData", "build_form"]

FormData = Mapping[str, Sequence[str]]

_MAX_DEPTH = 4
_MAX_ROWS = 50
# Every decision posts the whole form, so it must stay well within the limits on a request's bytes and fields.
_MAX_WEIGHT = 100_000
_WEIGHT_OF_AN_INPUT = 50
_ORDER = re.compile(r"(-?)\b([0-9]{1,3})\b")
_LIKE_THOUSANDS = re.compile(r'"(?:[^"\\]|\\.)*+"|(?<![\d.])([1-9]\d{0,2}\.\d{3})(?![\deE])')
"""It matches a JSON string too, so as to pass over it."""
_EXACT_FORMATS = ("date", "date-time", "time", "uuid", "email")
_AMOUNT_NAMES = re.compile("amount|price|total|cost|fee|limit|balance|sum", re.IGNORECASE)


def build_form(
    schema: JsonObject,
    *,
    name: str,
    title: str,
    initial: Json = MISSING,
    data: FormData | None = None,
    beside: int = 0,
) -> Field:
    """The form as first shown or, given what was submitted, as filled in. `beside` counts others on its page."""
    room = _MAX_WEIGHT if beside < 2 else 2 * _MAX_WEIGHT // (beside + 1)
    return _Builder(schema, data, number_style(), room).field(schema, name, title, initial, required=True, depth=0)


@dataclass(frozen=True)
class _Builder:
    root: JsonObject
    data: FormData | None
    style: NumberStyle
    room: int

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
        made = Field(name, title, self._kind(schema, initial, depth), schema, initial, required, nullable, self.style)
        if _is_a_tuple(schema, initial) and made.kind is FieldKind.GROUP:
            self._tuple(made, depth)
        elif made.kind is FieldKind.GROUP:
            self._group(made, depth, in_new_row)
        elif made.kind is FieldKind.ROWS:
            self._rows(made, depth)
        elif made.kind is FieldKind.CHOICES:
            self._choices(made)
        else:
            self._single(made)
        made.touched = made.touched or any(child.touched for child in made.children)
        if not made.touched and initial is not MISSING:
            made.value = initial
        return made

    def _simplify(self, declared: Json) -> tuple[JsonObject, bool]:
        """One branch of the schema to ask for, and whether null is allowed too."""
        schema = resolve(declared, self.root)
        if len(schema.get("allOf", ())) == 1:
            schema = resolve(schema["allOf"][0], self.root) | schema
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
        return schema, len(real) < len(branches) or None in schema.get("enum", ())

    def _kind(self, schema: JsonObject, initial: Json, depth: int) -> FieldKind:
        kind = schema.get("type")
        absent = initial is MISSING or initial is None
        if MONEY in schema:
            return FieldKind.MONEY
        if ANY.keys() <= schema.keys():
            return FieldKind.ANY
        if "enum" in schema:
            return FieldKind.CHOICE
        if schema.get("properties") and depth < _MAX_DEPTH and (absent or isinstance(initial, dict)):
            return FieldKind.GROUP
        if _is_a_tuple(schema, initial) and depth < _MAX_DEPTH:
            return FieldKind.GROUP
        fits = absent or (isinstance(initial, list) and len(initial) < _MAX_ROWS)
        if kind == "array" and schema.get("items") and "prefixItems" not in schema and depth < _MAX_DEPTH and fits:
            options = resolve(schema["items"], self.root).get("enum")
            has_boxes = options and all(item in options and item is not None for item in ([] if absent else initial))
            return FieldKind.CHOICES if has_boxes and schema.get("uniqueItems") else FieldKind.ROWS
        if kind == "string" and (absent or isinstance(initial, str)):
            return _text_kind(schema, "" if absent else initial)
        return FieldKind(kind) if kind in ("integer", "number") else FieldKind.JSON

    def _group(self, group: Field, depth: int, in_new_row: bool) -> None:
        before = group.initial if isinstance(group.initial, dict) else {}
        value = dict(before)
        room = self.room
        for key, declared in group.schema["properties"].items():
            title = shorten(as_text(resolve(declared, self.root).get("title") or label(key)), 80)
            title = label(key) if title == label(key).title() else title  # pydantic's own titles are in Title Case.
            required = key in group.schema.get("required", ())
            name = field_name(group.name, [key])
            initial = before.get(key, MISSING)
            if depth == 0 and initial is not MISSING:
                if (weight := _weight(initial)) > room or is_a_file(initial):
                    group.children.append(Field(name, title, FieldKind.LOCKED, {}, initial, value=initial))
                    continue
                room -= weight
            child = self.field(
                declared, name, title, initial, required=required, depth=depth + 1, in_new_row=in_new_row
            )
            group.children.append(child)
            if child.value is MISSING:
                value.pop(key, None)
            else:
                value[key] = child.value
        optional = depth and (group.nullable or not group.required)
        # Its fields' defaults alone do not bring an optional group into being.
        unused = _is_blank(group) or not (before or any(child.touched for child in group.children))
        group.value = _absent(group) if optional and unused else value

    def _tuple(self, group: Field, depth: int) -> None:
        """A list whose items each have their own schema, and can be neither added nor moved."""
        for index, (declared, initial) in enumerate(zip(group.schema["prefixItems"], group.initial, strict=True)):
            title = shorten(as_text(resolve(declared, self.root).get("title") or f"{group.label} {index + 1}"), 80)
            name = field_name(group.name, [index])
            group.children.append(self.field(declared, name, title, initial, required=True, depth=depth + 1))
        group.value = [None if child.value is MISSING else child.value for child in group.children]

    def _rows(self, rows: Field, depth: int) -> None:
        """The rows there are, and a blank one to add with. A row keeps its name wherever it is moved to."""
        before = rows.initial if isinstance(rows.initial, list) else []
        order, removed = self._order(rows)
        count = max(len(before), self._rows_filled(rows.name), *(index + 1 for index in [*order, *removed]))
        shown = [index for index in dict.fromkeys([*order, *range(min(count + 1, _MAX_ROWS))]) if index not in removed]
        movable = [index for index in shown if index < count]
        rows.order = _written(movable, removed)
        rows.touched = movable != list(range(count))
        items = _with_columns(resolve(rows.schema["items"], self.root), before)
        noun = shorten(as_text(items.get("title") or rows.label), 80)
        for place, index in enumerate(shown):
            name = field_name(rows.name, [index])
            initial = before[index] if index < len(before) else MISSING
            title = f"{noun} {place + 1}"
            is_new = initial is MISSING
            row = self.field(items, name, title, initial, required=True, depth=depth + 1, in_new_row=is_new)
            if _is_blank(row) and (is_new or row.touched):
                row.value = MISSING
            row.moves = _moves(movable, removed, place) if index < count else None
            rows.children.append(row)
        values = [row.value for row in rows.children if row.value is not MISSING]
        rows.value = values if values or before or rows.required else _absent(rows)

    def _order(self, rows: Field) -> tuple[list[int], list[int]]:
        """The rows placed and the rows removed. A button that was pressed comes after the hidden input, and wins."""
        *_, text = ["", *(self.data or {}).get(rows.order_name, ())]
        marks = [(sign, int(index)) for sign, index in _ORDER.findall(text[:1000]) if int(index) < _MAX_ROWS]
        return [index for sign, index in marks if not sign], sorted({index for sign, index in marks if sign})

    def _rows_filled(self, name: str) -> int:
        pattern = re.compile(rf"{re.escape(name)}\.([0-9]{{1,3}})\b")
        found = (pattern.match(key) for key, texts in (self.data or {}).items() if "".join(texts).strip())
        return max((int(match[1]) + 1 for match in found if match), default=0)

    def _choices(self, boxes: Field) -> None:
        boxes.schema = boxes.schema | {"enum": resolve(boxes.schema["items"], self.root)["enum"]}
        shown = [as_text(item) for item in boxes.initial] if isinstance(boxes.initial, list) else []
        boxes.texts = shown if self.data is None else self.data.get(boxes.name, ())
        chosen = [option for option in boxes.schema["enum"] if as_text(option) in boxes.texts]
        boxes.touched = set(boxes.texts) != set(shown)
        boxes.value = chosen if boxes.touched or boxes.required else MISSING

    def _single(self, single: Field) -> None:
        given = self.data.get(single.name) if self.data is not None else None
        single.texts = [_plain(given[-1] if given else single.before)]
        single.touched = single.text != _plain(single.before)
        if not single.touched and single.initial is not MISSING:
            single.value = single.initial
        elif not single.text.strip():
            cleared = isinstance(single.initial, str) and single.kind in (FieldKind.TEXT, FieldKind.LONG_TEXT)
            single.value = "" if cleared and not single.nullable else _absent(single)
        else:
            try:
                single.value = _read(single)
            except ValueError as error:
                single.error = f"{single.label}: {error}"


def _with_columns(items: JsonObject, rows: list[Json]) -> JsonObject:
    """The schema of a row. A tool that takes `list[dict]` names no fields, so they are taken from the rows."""
    if items.get("type") != "object" or items.get("properties"):
        return items
    if not all(isinstance(row, dict) and row.keys() == rows[0].keys() for row in rows):
        return items
    columns = {key: infer_schema([row[key] for row in rows]).get("items", {}) for key in (rows[0] if rows else ())}
    numbers = {key: {"type": "number"} for key, column in columns.items() if column == {"type": "integer"}}
    return items | {"properties": columns | numbers}


def _is_a_tuple(schema: JsonObject, initial: Json) -> bool:
    size = len(schema.get("prefixItems", ()))
    return isinstance(initial, list) and 0 < size == len(initial) == schema.get("maxItems") and size < _MAX_ROWS


def _written(order: Sequence[int], removed: Sequence[int]) -> str:
    return " ".join([*map(str, order), *(f"-{index}" for index in removed)])


def _moves(order: list[int], removed: list[int], place: int) -> Moves:
    others = order[:place] + order[place + 1 :]

    def at(new: int) -> str:
        return _written([*others[:new], order[place], *others[new:]], removed) if 0 <= new < len(order) else ""

    return Moves(up=at(place - 1), down=at(place + 1), remove=_written(others, [*removed, order[place]]))


def _text_kind(schema: JsonObject, text: str) -> FieldKind:
    if is_document(schema):
        return FieldKind.LONG_TEXT
    # A browser empties a date input that holds anything else.
    if schema.get("format") == "date" and (not text or has_format("date", text)):
        return FieldKind.DATE
    return FieldKind.LONG_TEXT if len(text) > 60 or "\n" in text or "\r" in text else FieldKind.TEXT


def _plain(text: str) -> str:
    """The text with LF line breaks. Browsers send each as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _weight(value: Json) -> int:
    if isinstance(value, dict):
        return _weight([*value.values(), "".join(value)])
    if isinstance(value, list):
        return _WEIGHT_OF_AN_INPUT + sum(map(_weight, value))
    return _WEIGHT_OF_AN_INPUT + len(as_text(value).encode())


def _is_blank(part: Field) -> bool:
    return not any(text.strip() for leaf in part.walk() for text in leaf.texts)


def _absent(part: Field) -> Json:
    return None if part.nullable and (part.required or part.initial is not MISSING) else MISSING


def _read(single: Field) -> Json:
    text = single.text
    match single.kind:
        case FieldKind.MONEY:
            return read_money(text, single.schema[MONEY], single.style)
        case FieldKind.INTEGER | FieldKind.NUMBER:
            is_amount = single.kind is FieldKind.INTEGER or bool(_AMOUNT_NAMES.search(single.name))
            return _exact(
                parse_number(text, is_amount=is_amount, style=single.style), whole=single.kind is FieldKind.INTEGER
            )
        case FieldKind.CHOICE:
            return next((option for option in single.schema["enum"] if as_text(option) == text), text)
        case FieldKind.ANY:
            return _json_or_text(text)
        case FieldKind.JSON:
            return _typed_json(single)
        case _ if single.schema.get("format") == "decimal":
            return f"{parse_number(text, is_amount=bool(_AMOUNT_NAMES.search(single.name)), style=single.style):f}"
        case _:
            return text.strip() if single.schema.get("format") in _EXACT_FORMATS else text


def _typed_json(single: Field) -> Json:
    """JSON has decimal points. From someone who writes a thousand as 1.000, a new number like that is in doubt."""
    value = _json(single.text)
    new = set(_LIKE_THOUSANDS.findall(single.text)) - set(_LIKE_THOUSANDS.findall(single.before)) - {""}
    if new and single.style.has_decimal_comma:
        number = min(new)
        raise ValueError(f"{number} can be read two ways. In JSON, write {number.replace('.', '')} or {number}0.")
    return value


def _json(text: str) -> Json:
    try:
        require_exact(value := parse_json(text), field="This")
    except ValueError as error:
        raise ValueError(f"this is not valid JSON ({error}). Text needs double quotes.") from None
    except Invalid as error:
        raise ValueError(str(error).replace("“This”", "this", 1)) from None
    return value


def _json_or_text(text: str) -> Json:
    try:
        return _json(text)
    except ValueError:
        if text.lstrip().startswith(("{", "[")):
            raise
        return {"true": True, "false": False}.get(text.strip().lower(), text)


def _exact(number: Decimal, *, whole: bool) -> int | float:
    if whole and number != int(number):
        raise ValueError(f"{number} is not a whole number.")
    if abs(number) > MAX_EXACT_INTEGER:
        raise ValueError(f"{number} has too many digits to be sent exactly.")
    exact = exact_float(number)
    return int(number) if number == int(number) else exact
