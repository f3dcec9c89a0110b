"""Reading a batch file into one thread's input for each row, or the reason why a row cannot be read."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .amounts import parse_number
from .errors import Invalid
from .tables import Line, Table, column_key, read_table
from .textfiles import read_text
from .values import Json, JsonObject, parse_json
from .words import listed, shorten

_ABOUT_THE_THREAD = ("subject", "requested_by", "idempotency_key")
_TRUTH = {
    "true": True,
    "yes": True,
    "y": True,
    "1": True,
    "false": False,
    "no": False,
    "n": False,
    "0": False,
}


@dataclass(frozen=True)
class Row:
    line: int
    input: Json = None
    subject: str = ""
    requested_by: str = ""
    idempotency_key: str = ""
    fault: str = ""


def read_batch(path: Path, fields: dict[str, str]) -> list[Row]:
    """`fields` maps each of the agent's input keys to its JSON type, as far as those are known."""
    text = read_text(path)
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith(("{", "[{"))
    try:
        rows = list(_json_rows(text, fields) if is_json else _csv_rows(text, fields))
        if not rows:
            raise Invalid("it has no rows")
    except Invalid as error:
        raise Invalid(f"Cannot read {path}: {error}.") from None
    return rows


def _json_rows(text: str, fields: dict[str, str]) -> Iterator[Row]:
    try:
        whole = parse_json(text)
    except ValueError:
        pass
    else:  # One document, as a tool that pretty-prints would save it.
        for number, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _from_object(number, item, fields)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield _from_object(number, parse_json(line.strip().lstrip("\ufeff")), fields)
            except ValueError as error:
                yield Row(number, fault=f"not valid JSON: {str(error).replace(' line 1,', '')}.")


def _from_object(line: int, item: Json, fields: dict[str, str]) -> Row:
    """The object is the input itself, unless it wraps one as `POST threads/` does."""
    if not isinstance(item, dict):
        return Row(line, fault="not a JSON object.")
    about = {key: item[key] for key in _ABOUT_THE_THREAD if key in item and key not in fields}
    if not all(isinstance(value, str | None) for value in about.values()):
        return Row(line, fault=f"{listed(about, 'and')} must be text.")
    rest = {key: value for key, value in item.items() if key not in about}
    wrapped = list(rest) == ["input"] and ("input" not in fields or isinstance(rest["input"], dict))
    value = rest["input"] if wrapped else rest
    if fields and isinstance(value, dict) and (unknown := [key for key in value if key not in fields]):
        return Row(line, fault=_not_taken(unknown[0], fields) + ".")
    return Row(line, value, **{key: text or "" for key, text in about.items()})


def _not_taken(name: str, fields: dict[str, str]) -> str:
    return f"the agent takes no “{shorten(name, 40)}”, only {listed(fields, 'and')}"


def _csv_rows(text: str, fields: dict[str, str]) -> Iterator[Row]:
    names = {column_key(name): name for name in (*_ABOUT_THE_THREAD, *fields)}
    table = read_table(text, names)
    columns = _columns(table.header, names, fields)
    for line in table.rows:
        if [column_key(cell) for cell in line.cells] == [column_key(cell) for cell in table.header.cells]:
            continue  # The header again, where two exports were joined.
        try:
            yield _from_object(line.number, _cells(line, columns, fields, table), fields)
        except ValueError as error:
            yield Row(line.number, fault=str(error))


def _columns(header: Line, names: dict[str, str], fields: dict[str, str]) -> list[str]:
    columns = [names.get(column_key(cell)) or re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in header.cells]
    if fields and not set(columns) & set(fields):
        raise Invalid(f"no header row names a column that the agent takes: {listed(fields)}")
    for cell, column in zip(header.cells, columns, strict=True):
        if column and fields and column not in names.values():
            raise Invalid(f"in the header on line {header.number}, {_not_taken(cell, fields)}")
        if column and columns.count(column) > 1:
            raise Invalid(f"the header on line {header.number} has “{column}” twice")
    return columns


def _cells(line: Line, columns: list[str], fields: dict[str, str], table: Table) -> JsonObject:
    named = [index for index, column in enumerate(columns) if column]
    if any(cell.strip() for index, cell in enumerate(line.cells) if index not in named):
        raise ValueError(f"a value has no column. Put text that holds a “{table.delimiter}” in double quotes.")
    if len(line.cells) <= named[-1]:
        raise ValueError(f"it has {len(line.cells)} of the header’s {len(columns)} columns.")
    cells = {columns[index]: line.cells[index].strip() for index in named}
    return {name: _typed(name, cell, fields.get(name, "string"), table) for name, cell in cells.items() if cell}


def _typed(name: str, cell: str, kind: str, table: Table) -> Json:
    try:
        if kind in ("integer", "number"):
            return _number(cell, kind, table)
        if kind == "boolean":
            if cell.lower() not in _TRUTH:
                raise ValueError(f"“{shorten(cell, 40)}” is not yes or no.")
            return _TRUTH[cell.lower()]
        if kind == "array" and not re.match(r'\[\s*[\[\]{"\d-]', cell):
            return [cell]
        return parse_json(cell) if kind in ("array", "object") else cell
    except ValueError as error:
        raise ValueError(f"{name}: {str(error).rstrip('.')}.") from None


def _number(cell: str, kind: str, table: Table) -> int | float:
    # Spreadsheets separate with semicolons exactly where a comma starts the fraction.
    if table.delimiter == ";" and re.fullmatch(r"\D*\d{1,3}[.,]\d{3}\D*", cell):
        raise ValueError(f"{json.dumps(cell, ensure_ascii=False)} is ambiguous. Write it with no thousands mark.")
    if table.delimiter == ";" and re.fullmatch(r"\D*(\d+|\d{1,3}(\.\d{3})+),\d+\D*", cell):
        cell = cell.replace(".", "").replace(",", ".")
    number = parse_number(cell, is_amount=kind == "integer")
    if kind == "integer" and number != int(number):
        raise ValueError(f"“{cell}” is not a whole number.")
    return int(number) if kind == "integer" else float(number)
