"""One field of a generated form, as a page shows it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ...domain.amounts import NumberStyle
from ...domain.files import is_a_file
from ...domain.gate_format import MONEY
from ...domain.mappings import MISSING
from ...domain.proposals import is_document
from ...domain.values import Json, JsonObject, as_text
from ...domain.words import label, shorten
from ...rules.numbers import number_in


class FieldKind(StrEnum):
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
    ANY = "any"
    LOCKED = "locked"


@dataclass(frozen=True)
class Moves:
    """The order of a list after each of a row's buttons. Empty where the row cannot go that way."""

    up: str
    down: str
    remove: str


@dataclass
class Field:
    name: str
    label: str
    kind: FieldKind
    schema: JsonObject
    initial: Json = MISSING
    required: bool = False
    nullable: bool = False
    style: NumberStyle = NumberStyle.POINT
    """How its numbers are typed."""
    is_code: bool = False
    texts: Sequence[str] = ()
    """What its inputs hold."""
    children: list["Field"] = field(default_factory=list)
    value: Json = MISSING
    error: str = ""
    touched: bool = False
    order: str = ""
    """For rows: their indexes in the order shown, with "-" before each that was removed."""
    moves: Moves | None = None
    """For one row."""

    @property
    def order_name(self) -> str:
        """The name of the input that holds the rows' order. No field has it, because a colon in a key is escaped."""
        return f"{self.name}:order"

    @property
    def is_document(self) -> bool:
        return is_document(self.schema)

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""

    @property
    def before(self) -> str:
        if self.initial is MISSING or self.initial is None:
            return ""
        if self.kind is FieldKind.JSON:
            return json.dumps(self.initial, ensure_ascii=False, indent=2)
        text = as_text(self.initial)
        return self.style.typed(text) if self.is_number and number_in(self.initial) is not None else text

    @property
    def is_a_file(self) -> bool:
        return is_a_file(self.initial)

    @property
    def is_number(self) -> bool:
        is_decimal = self.kind is FieldKind.TEXT and self.schema.get("format") == "decimal"
        return is_decimal or self.kind in (FieldKind.MONEY, FieldKind.INTEGER, FieldKind.NUMBER)

    @property
    def lines(self) -> int:
        """How many lines its box has."""
        return 18 if self.is_document else min(max(self.text.count("\n") + 2, 4), 18)

    @property
    def choices(self) -> list[tuple[str, str]]:
        offered = {as_text(option): _option_label(option) for option in self.schema["enum"] if option is not None}
        if self.kind is FieldKind.CHOICE and self.before:  # The agent's own value may be none of its choices.
            offered.setdefault(self.before, self.before)
        return list(offered.items())

    @property
    def hint(self) -> str:
        terms = self.schema.get(MONEY, {})
        limits = {
            "at least": self.schema.get("minimum"),
            "at most": terms.get("maximum", self.schema.get("maximum")),
        }
        parts = [f"in {terms['currency']}"] if terms else []
        parts += [f"{words} {self.style.typed(str(limit))}" for words, limit in limits.items() if limit is not None]
        if self.schema.get("format") == "date-time":
            parts.append("like 2031-01-31T09:30:00Z")
        if self.kind is FieldKind.JSON:
            parts.append("written as JSON")
        if self.kind is FieldKind.ANY:
            parts.append("text, or JSON such as true or 40")
        limits_text = label(", ".join(parts)) + "." if parts else ""
        return f"{shorten(as_text(self.schema.get('description', '')), 300)} {limits_text}".strip()

    def walk(self) -> Iterator["Field"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def by_place(self, place: str) -> Iterator[tuple[str, "Field"]]:
        """Each field under the name of its place in the value, which changes when rows are moved or removed."""
        yield place, self
        kept = [child for child in self.children if self.kind is FieldKind.GROUP or child.value is not MISSING]
        for index, child in enumerate(kept):
            step = child.name.rpartition(".")[2] if self.kind is FieldKind.GROUP else index
            yield from child.by_place(f"{place}.{step}")

    def faults(self) -> dict[str, str]:
        return {part.name: part.error for part in self.walk() if part.error}


def _option_label(option: Json) -> str:
    if isinstance(option, bool):
        return "Yes" if option else "No"
    return label(as_text(option))
