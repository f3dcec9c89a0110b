"""A draft made before a colleague changed the proposal: what each side changed, and the two ways to go on."""

from collections.abc import Iterator
from decimal import Decimal

from ...core.changes import ValueChange, edit_changes
from ...domain.mappings import MISSING
from ...domain.values import Json, same
from ...models import Review
from ..draft_fields import VERSION, Fields, decision_in, is_filled, version_in
from ..queries.versions import earlier_version
from .decision import DecisionForm
from .fields import Field, FieldKind

_WORDS = {
    "message.approve": "Note",
    "message.edit": "Why you changed it",
    "reason.edit": "Reason for the edit",
    "reply.reject": "Saved reply",
    "message.reject": "Why you reject it",
    "reason.reject": "Reason for rejecting",
}
_RESPONSE = ("message.respond", "suggestion", "format")


def is_stale(review: Review, fields: Fields) -> bool:
    return bool(decision_in(fields)) and version_in(fields) < review.round


class StaleDraft:
    def __init__(self, review: Review, fields: Fields) -> None:
        self._review = review
        self.fields = decision_in(fields)
        self.earlier = earlier_version(review, version_in(fields))
        self._mine = DecisionForm(review, self.fields, snapshot=self.earlier.snapshot)

    @property
    def their_changes(self) -> list[ValueChange]:
        action = self._review.current.proposal.action
        return edit_changes(self.earlier.snapshot.proposal, action.args) if action else []

    @property
    def my_changes(self) -> list[ValueChange]:
        """The person's edits, field by field, so that what could not be read as a value is shown too."""
        return [ValueChange(part.label, _before(part), _typed(part)) for part in _touched(self._mine.edit)]

    @property
    def my_response(self) -> list[tuple[str, Json]]:
        if self._mine.answer:
            return [(part.label, _typed(part)) for part in _touched(self._mine.answer)]
        shown = DecisionForm(self._review, None, snapshot=self.earlier.snapshot).entered.get("message.respond", "")
        text = self._mine.entered.get("suggestion") or self._mine.entered.get("message.respond", "")
        return [("Response", text)] if text.strip() not in ("", shown) else []

    @property
    def my_words(self) -> list[tuple[str, str]]:
        return [(title, self._mine.entered[name]) for name, title in _WORDS.items() if is_filled(self._texts(name))]

    @property
    def my_decision(self) -> str:
        return self._mine.entered.get("type", "")

    @property
    def has_input(self) -> bool:
        is_answered = any(row.answer for row in self._mine.checks)
        return bool(self.my_decision or is_answered or self.my_changes or self.my_response or self.my_words)

    def _texts(self, name: str) -> list[str]:
        return self.fields.get(name, [])

    def from_theirs(self) -> Fields:
        """The form of today's version, with only the person's own words carried over."""
        form = DecisionForm(self._review, None)
        fields = {name: [text] for name, text in form.entered.items()}
        for part in (form.edit, form.answer):
            if part:
                fields |= {leaf.name: list(leaf.texts) for leaf in part.walk() if leaf.texts}
        return fields | {name: self._texts(name) for name in _WORDS} | {VERSION: [str(self._review.round)]}

    def with_mine(self) -> Fields:
        """`from_theirs`, with the person's answers and each field that they changed."""
        fields = self.from_theirs()
        for part in (*_touched(self._mine.edit), *_touched(self._mine.answer)):
            fields = {name: texts for name, texts in fields.items() if not _is_within(name, part)}
            fields |= {name: texts for name, texts in self.fields.items() if _is_within(name, part)}
        if self.my_response:
            fields |= {name: self._texts(name) for name in _RESPONSE}
        answers = {name: texts for name, texts in self.fields.items() if name.startswith("checklist.")}
        return fields | answers | {"type": self._texts("type")}


def _touched(part: Field | None) -> Iterator[Field]:
    """The fields that were changed. A list counts as one, since its rows may have moved."""
    if part is None or not part.touched or _has_its_first_value(part):
        return
    if part.kind is not FieldKind.GROUP:
        yield part
        return
    for child in part.children:
        yield from _touched(child)


def _has_its_first_value(part: Field) -> bool:
    """Whether the field's value is unchanged. Its text may differ: a receipt has 5000.0 as 5000, and keys sorted."""
    if part.faults():
        return False
    if part.kind is FieldKind.MONEY and isinstance(part.initial, int | float) and isinstance(part.value, str):
        return Decimal(part.value) == Decimal(str(part.initial))
    return same(part.value, part.initial)


def _is_within(name: str, part: Field) -> bool:
    return name in (part.name, part.order_name) or name.startswith(f"{part.name}.")


def _before(part: Field) -> Json:
    return None if part.initial is MISSING else part.initial


def _typed(part: Field) -> Json:
    if part.kind in (FieldKind.ROWS, FieldKind.CHOICES):
        return None if part.value is MISSING else part.value
    return part.text
