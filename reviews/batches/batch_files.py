"""Reading a batch file into one thread's input for each row, or the reason why a row cannot be read."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from ..core.textfiles import read_text
from ..domain.amounts import parse_number
from ..domain.errors import Invalid
from ..domain.values import Json, JsonObject, exact_float, parse_json, storable
from ..domain.words import listed, shorten
from .csv_tables import CsvLine, Table, column_key, read_table

_TEXTS = ("subject", "requested_by", "idempotency_key", "reference")
_OBJECTS = ("context", "configurable")
_ABOUT_THE_THREAD = (*_TEXTS, *_OBJECTS)
_SCALARS = ("integer", "number", "boolean")
_TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?:?|sum:?", re.IGNORECASE)
_SPACE = re.compile(r"[\s,]*")
_YES = ("true", "yes", "y", "1")
_NO = ("false", "no", "n", "0")


@dataclass(frozen=True)
class BatchRow:
    line: int
    input: Json = None
    subject: str = ""
    requested_by: str = ""
    idempotency_key: str = ""
    reference: str = ""
    context: JsonObject | None = None
    configurable: JsonObject | None = None
    fault: str = ""


def read_batch(path: Path, fields: dict[str, str], *, ignore: Collection[str] = ()) -> list[BatchRow]:
    """Read a CSV or JSON file's rows. `fields` maps the agent's input keys to their JSON types, where known."""
    text = read_text(path)
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r"\s*(\[\s*)?\{", text)
    ignored = {column_key(name) for name in ignore}
    try:
        rows = list((_json_rows if is_json else _csv_rows)(text, fields, ignored))
        if not rows:
            raise Invalid("it has no rows")
    except Invalid as error:
        raise Invalid(f"Cannot read {path}: {error}.") from None
    return rows


def _json_rows(text: str, fields: dict[str, str], ignored: set[str]) -> Iterator[BatchRow]:
    for number, source in _json_sources(text):
        try:
            item = parse_json(source)
        except ValueError as error:
            yield BatchRow(number, fault=f"not valid JSON: {str(error).replace(' line 1,', '')}.")
            continue
        if isinstance(item, dict):
            item = {key: value for key, value in item.items() if column_key(key) not in ignored}
        yield _from_object(number, item, fields)


def _json_sources(text: str) -> Iterator[tuple[int, str]]:
    """Each record's line number and text, from JSON Lines or from one pretty-printed document."""
    if not re.match(r"\s*(\[|\{ *\n)", text):
        lines = (line.strip().lstrip("\ufeff") for line in text.split("\n"))
        yield from ((number, line) for number, line in enumerate(lines, 1) if line)
        return
    try:
        whole = parse_json(text)
    except ValueError as error:
        raise Invalid(f"it is neither one object a line nor valid JSON: {error}") from None
    is_list = isinstance(whole, list)
    number = 1
    counted = 0
    end = text.index("[") + 1 if is_list else 0
    for _ in whole if is_list else [whole]:
        gap = _SPACE.match(text, end)
        start = gap.end() if gap else end
        number += text.count("\n", counted, start)
        counted = start
        end = json.JSONDecoder().raw_decode(text, start)[1]
        yield number, text[start:end]


def _from_object(line: int, item: Json, fields: dict[str, str]) -> BatchRow:
    """Read an object as a row. It is the input itself, unless it wraps one as `POST threads/` does."""
    if not isinstance(item, dict):
        return BatchRow(line, fault="not a JSON object.")
    # Beside a wrapped input, a key cannot be the graph's own, even if the graph has one of that name.
    own = () if "input" in item and "input" not in fields else fields
    about = {key: item[key] for key in _ABOUT_THE_THREAD if key in item and key not in own}
    if fault := _fault_in(about):
        return BatchRow(line, fault=fault)
    rest = {key: value for key, value in item.items() if key not in about}
    wrapped = list(rest) == ["input"] and ("input" not in fields or isinstance(rest["input"], dict))
    value = rest["input"] if wrapped else rest
    if fields and isinstance(value, dict) and (unknown := [key for key in value if key not in fields]):
        return BatchRow(line, fault=_not_taken(unknown[0], fields) + ".")
    try:
        value = _unquoted(value, fields)
    except ValueError as error:
        return BatchRow(line, fault=str(error))
    return BatchRow(line, value, **{key: given for key, given in about.items() if given is not None})


def _fault_in(about: JsonObject) -> str:
    """What is wrong with the values that describe a row's thread, if anything."""
    for key, given in about.items():
        if given is None:
            continue
        if key in _OBJECTS and not isinstance(given, dict):
            return f'{key} must be a JSON object, such as {{"user_id": "u1"}}.'
        if key in _TEXTS and not (isinstance(given, str) and storable(given) == given):
            return f"{key} must be text, with no NUL or broken Unicode character."
    return ""


def _unquoted(value: Json, fields: dict[str, str]) -> Json:
    """Convert quoted numbers and booleans, as LangGraph would hand the agent "false" as text."""
    if not isinstance(value, dict):
        return value
    quoted = [key for key in value if isinstance(value[key], str) and fields.get(key) in _SCALARS]
    return value | {key: _typed(key, value[key].strip(), fields[key], delimiter=",") for key in quoted}


def _not_taken(name: str, fields: dict[str, str]) -> str:
    shown = storable(shorten(name, 40))
    return f"the agent takes no “{shown}”, only {listed(fields, 'and')}. Rename it, or leave it out with --ignore"


def _csv_rows(text: str, fields: dict[str, str], ignored: set[str]) -> Iterator[BatchRow]:
    names = {column_key(name): name for name in (*_ABOUT_THE_THREAD, *fields)}
    table = read_table(text, names if fields else ())
    columns = _columns(table.header, names, fields, ignored)
    for line in table.rows:
        if [column_key(cell) for cell in line.cells] == [column_key(cell) for cell in table.header.cells]:
            continue  # The header again, where two exports were joined.
        if line.width > 1 and _TOTAL.fullmatch(next(cell.strip() for cell in line.cells if cell.strip())):
            yield BatchRow(
                line.number, fault="it looks like a row of totals. Delete it, or if it is real, use JSON Lines."
            )
            continue
        try:
            yield _from_object(line.number, _cells(line, columns, fields, table), fields)
        except ValueError as error:
            yield BatchRow(line.number, fault=str(error))


def _columns(header: CsvLine, names: dict[str, str], fields: dict[str, str], ignored: set[str]) -> list[str | None]:
    """Each column's input key: empty if it has no heading, and None if it is to be left out."""
    columns = [
        None if key in ignored else names.get(key) or re.sub(r"[\s-]+", "_", cell.strip().lower())
        for cell in header.cells
        for key in [column_key(cell)]
    ]
    if fields and not set(columns) & set(fields):
        raise Invalid(f"no header row names a column that the agent takes: {listed(fields)}")
    for cell, column in zip(header.cells, columns, strict=True):
        if column and fields and column not in names.values():
            raise Invalid(f"in the header on line {header.number}, {_not_taken(cell, fields)}")
        if column and columns.count(column) > 1:
            raise Invalid(f"the header on line {header.number} has “{column}” twice")
    return columns


def _cells(line: CsvLine, columns: list[str | None], fields: dict[str, str], table: Table) -> JsonObject:
    headed = [index for index, column in enumerate(columns) if column != ""]
    if any(cell.strip() for index, cell in enumerate(line.cells) if index not in headed):
        raise ValueError(f"a value has no column. Put text that holds a “{table.delimiter}” in double quotes.")
    if len(line.cells) <= max(headed, default=0):
        raise ValueError(f"it has {len(line.cells)} of the header’s {len(columns)} columns.")
    cells = {name: cell.strip() for name, cell in zip(columns, line.cells, strict=False) if name and cell.strip()}
    kinds = dict.fromkeys(_OBJECTS, "object") | fields
    return {name: _typed(name, cell, kinds.get(name, "string"), table.delimiter) for name, cell in cells.items()}


def _typed(name: str, cell: str, kind: str, delimiter: str) -> Json:
    try:
        if kind in ("integer", "number"):
            return _number(cell, kind, delimiter)
        if kind == "boolean":
            if cell.lower() not in _YES + _NO:
                raise ValueError(f"“{shorten(cell, 40)}” is not yes or no.")
            return cell.lower() in _YES
        if kind == "array" and not re.match(r'\[\s*[\[\]{"\d-]', cell):
            return [cell]
        return _json(cell) if kind in ("array", "object") else cell
    except ValueError as error:
        raise ValueError(f"{name}: {str(error).rstrip('.')}.") from None


def _json(cell: str) -> Json:
    try:
        return parse_json(cell)
    except ValueError as error:
        raise ValueError(f"not valid JSON: {str(error).replace('line 1, column', 'character')}") from None


def _number(cell: str, kind: str, delimiter: str) -> int | float:
    shown = f"“{shorten(cell, 40)}”"
    # Spreadsheets separate with semicolons exactly where a comma starts the fraction.
    if delimiter == ";" and re.fullmatch(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*", cell):
        raise ValueError(f"{shown} is ambiguous. Write it with no thousands mark, or add a 0 to its fraction.")
    if delimiter == ";" and re.fullmatch(r"\D*(\d+|\d{1,3}([.\s]\d{3})+),\d+(E[-+]\d+)?\D*", cell):
        cell = cell.replace(".", "").replace(",", ".")
    if re.fullmatch(r"-?[0-9](\.[0-9]+)?[eE][-+]?[0-9]{1,2}", cell):
        number = Decimal(cell)
        if number.adjusted() >= 11:  # Where a spreadsheet starts to round long numbers into this form.
            raise ValueError(f"{shown} may have been rounded by a spreadsheet. Write it in full.")
    else:
        number = parse_number(cell, is_amount=kind == "integer")
    if kind == "integer" and number != int(number):
        raise ValueError(f"{shown} is not a whole number.")
    exact = exact_float(number)
    return int(number) if kind == "integer" else exact
