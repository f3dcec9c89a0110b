"""The results, records and messages in which an argument's value is looked for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice

from ..domain.messages import Message
from ..domain.values import Json, strings_in
from ..domain.words import label
from .fields import IBAN, Field, fields_in, has_words, ibans_in, numbers_in

MOST_FIELDS = 20_000
_MOST_ALIKE = 20
_MOST_CHARACTERS = 500_000
_LONGEST_ACKNOWLEDGEMENT = 30


@dataclass(frozen=True, eq=False)
class Source:
    """A tool's result, a record or a message."""

    title: str
    place: str
    tool: str
    """The name of the tool or the record. Empty for what someone merely said."""
    text: str
    data: Json = None
    args: Json = None
    """What the tool was called with."""

    @cached_property
    def fields(self) -> list[Field]:
        if self.data is None:
            return list(ibans_in(self.prose))
        return list(islice(fields_in(self.data), MOST_FIELDS))

    @cached_property
    def index(self) -> dict[tuple[str, str, object], list[Field]]:
        """Its fields under each of their names: all of them, those with a value, and those beside a text."""
        found: dict[tuple[str, str, object], list[Field]] = defaultdict(list)
        for field in self.fields:
            for name in field.names:
                found[name, "row", field.is_in_row].append(field)
                for form in field.forms:
                    found[name, "value", form].append(field)
                for text in field.neighbours:
                    found[name, "beside", text].append(field)
        return found

    @cached_property
    def by_value(self) -> dict[object, list[Field]]:
        found = defaultdict(list)
        for field in (*self.fields, *(ibans_in(self.prose) if self.data is not None else ())):
            for form in field.forms:
                found[form].append(field)
        return found

    @cached_property
    def given(self) -> set[object]:
        """The values that the tool was called with."""
        return {form for field in islice(fields_in(self.args), MOST_FIELDS) for form in field.forms}

    @cached_property
    def prose(self) -> str:
        return "\n".join([self.text, *strings_in(self.data)])[:_MOST_CHARACTERS]

    @cached_property
    def numbers(self) -> set[Decimal]:
        return numbers_in(self.prose)

    @property
    def is_a_lookup(self) -> bool:
        """Whether it is all that a tool found. A record is only what its agent's author chose to show."""
        has_substance = self.data is not None or len(self.text) > _LONGEST_ACKNOWLEDGEMENT
        return has_substance and self.place.startswith("message")

    def named_like(self, argument: Field, by: str, wanted: object) -> list[Field]:
        """Its first few fields that have the argument's name, and this entry in the index."""
        names = {IBAN} if argument.is_iban else argument.names
        lists = (self.index.get((name, by, wanted), [])[:_MOST_ALIKE] for name in sorted(names))
        return list(dict.fromkeys(field for fields in lists for field in fields))

    def in_common(self, field: Field, argument: Field) -> int:
        """How much one of its fields' records shares with the call. In plain text, the whole text is the record."""
        if self.data is None:
            return sum(len(text) > 3 and text in self._folded for text in argument.neighbours)
        return len(field.neighbours & argument.neighbours)

    @cached_property
    def _folded(self) -> str:
        return self.prose.casefold()

    def place_of(self, argument: Field) -> str | None:
        """Where it holds this value under any name, or in its text. None if it does not."""
        if alike := [field for form in argument.forms for field in self.by_value.get(form, [])[:_MOST_ALIKE]]:
            return next((field.at for field in alike if field.holds(argument)), None)
        if isinstance(argument.value, str) and has_words(self.prose, argument.value.strip()):
            return ""
        is_a_number = any(isinstance(form, Decimal) for form in argument.forms)
        return "" if is_a_number and argument.forms & self.numbers else None


def sources_in(conversation: Sequence[Message], *, first: int = 0) -> list[Source]:
    """What people wrote and what tools returned, oldest first. The agent's own words prove nothing."""
    sources = []
    for number, message in enumerate(conversation, first):
        place = f"message-{number}"
        if message.type == "tool" and not message.is_error:
            name = message.name or "a tool"
            data = message.data
            text = message.content if data is None else ""
            sources.append(Source(label(name), place, name, text, data, message.args))
        elif message.type in ("human", "system"):
            sources.append(Source("a message", place, "", message.content))
    return sources
