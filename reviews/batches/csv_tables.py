"""Finding the table in a CSV file as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass

from ..domain.errors import Invalid

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20

csv.field_size_limit(10_000_000)


@dataclass(frozen=True)
class CsvLine:
    number: int
    cells: list[str]

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Table:
    header: CsvLine
    rows: list[CsvLine]
    delimiter: str


def column_key(name: str) -> str:
    """Normalise a heading, so that `Customer ID`, `customer-id` and `customerId` are one column."""
    return re.sub(r"[\W_]", "", name).casefold()


def read_table(text: str, known: Collection[str]) -> Table:
    """Find the delimiter and the header, which is the row that names most of the `known` column keys.

    With none known it is the first row, because a title could not be told from a header of one column.
    """
    stated = re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE)
    text = "\n" + text[stated.end() :] if stated else text
    best: tuple[tuple[int, int, int], str, int] | None = None
    for delimiter in stated[1] if stated else _DELIMITERS:
        for index, line in enumerate(_lines(text[:100_000], delimiter, strict=False)[: _HEADER_WITHIN if known else 1]):
            matches = len({column_key(cell) for cell in line.cells} & set(known))
            score = (matches, line.width > 1, -index)
            if best is None or score > best[0]:
                best = (score, delimiter, index)
    if best is None:
        raise Invalid("it is empty")
    _, delimiter, index = best
    header, *rows = _lines(text, delimiter, strict=True)[index:]
    return Table(header, rows, delimiter)


def _lines(text: str, delimiter: str, *, strict: bool) -> list[CsvLine]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=strict)
    lines = []
    number = 1
    try:
        for cells in reader:
            lines.append(CsvLine(number, cells))
            number = reader.line_num + 1
    except csv.Error:
        if strict:
            raise Invalid(f"line {number} has a quotation mark that is not closed or not doubled") from None
    return [line for line in lines if line.width]
