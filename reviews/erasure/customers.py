"""A customer whose data is to be erased, and how to recognise them in stored text."""

import json
import re
from dataclasses import dataclass

from ..domain.errors import Invalid
from ..domain.values import Json, require_exact

SUBJECT_KEY = "customer_id"
_SHORTEST_NAME = 3
SHORTEST_DISTINCTIVE_ID = 6


def subject_in(value: Json) -> str:
    """Whom a thread's input is about, if it says so in the usual way."""
    found = value.get(SUBJECT_KEY) if isinstance(value, dict) else None
    return str(found).strip() if type(found) in (str, int) and len(str(found)) <= 200 else ""


@dataclass(frozen=True)
class Customer:
    id: str
    """As threads and reviews give it for their subject."""
    names: tuple[str, ...] = ()
    """Whatever else would identify them: a name, an email address, an account number."""

    def check(self) -> None:
        require_exact([self.id, *self.names], field="customer")
        if not self.id or max(map(len, [self.id, *self.names])) > 200:
            raise Invalid.at("customer", "Give the customer’s id, as reviews show it, in at most 200 characters.")
        if short := [name for name in self.names if len(name) < _SHORTEST_NAME]:
            raise Invalid.at("names", f"“{short[0]}” is too short to search for.")

    @property
    def has_distinctive_id(self) -> bool:
        """Whether the id is unlikely to turn up by chance, as 42 would."""
        return len(self.id) >= SHORTEST_DISTINCTIVE_ID

    @property
    def words(self) -> list[str]:
        return [self.id, *self.names] if self.has_distinctive_id else list(self.names)

    @property
    def pattern(self) -> str:
        """A PostgreSQL regular expression for any of their words, whole, in plain text or in JSON."""
        forms = {form for word in self.words for form in (word, json.dumps(word, ensure_ascii=False)[1:-1])}
        return rf"(^|[^[:alnum:]]|\\[nrt])({'|'.join(map(re.escape, sorted(forms)))})($|[^[:alnum:]])"

    @property
    def byte_pattern(self) -> str:
        """`pattern` for `encode(…, 'escape')`. A packed string follows its length, so its start is not tested."""
        escaped = ("".join(map(_escape, word.encode())) for word in self.words)
        return rf"({'|'.join(map(re.escape, escaped))})($|[^[:alnum:]])"

    def is_named_in(self, text: str) -> bool:
        words = "|".join(map(re.escape, [self.id, *self.names]))
        return bool(re.search(rf"(?<![^\W_])({words})(?![^\W_])", text, re.IGNORECASE))


def _escape(byte: int) -> str:
    if byte > 127:
        return f"\\{byte:03o}"
    return "\\\\" if byte == ord("\\") else chr(byte)
