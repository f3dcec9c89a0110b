"""Noticing that a record changed while its form was open, and putting the two sets of changes together.

A form carries a `Version`: what each of its fields and rows held when the page was made. Nothing is stored for it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Self

from django import forms
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.core import signing
from django.http import QueryDict
from pydantic import BaseModel

STALE = "Someone changed this after you opened the page, so nothing was saved. Check the form, then save again."
_SALT = "merehaven.form-version"

Values = dict[str, list[str]]
"""What a browser would post, by the name of each field."""


class Input(BaseModel):
    """One field, or one row of fields."""

    label: str
    text: str
    values: Values


class Version(BaseModel):
    fields: dict[str, Input]
    rows: dict[str, dict[str, Input]]
    """For each formset's prefix, its stored rows by key, in the order of the page."""
    facts: list[str]
    """Sentences about the record that matter to the form, though it cannot edit them."""

    @property
    def signed(self) -> str:
        return signing.Signer(salt=_SALT).sign_object(self.model_dump(), compress=True)

    @classmethod
    def posted(cls, data: QueryDict) -> Self | None:
        try:
            return cls.model_validate(signing.Signer(salt=_SALT).unsign_object(data.get("version", "")))
        except signing.BadSignature:
            return None


@dataclass(frozen=True)
class NewerChange:
    label: str
    before: str
    after: str
    is_mine_too: bool = False


def version_of(
    form: forms.BaseForm,
    formsets: Mapping[str, Any],
    *,
    key: Callable[[Any], object] = lambda row: row.instance.pk,
    facts: Sequence[str] = (),
) -> Version:
    """The version of an unbound form and its formsets, each under its rows' noun. `key` tells rows apart."""
    fields = {field.name: _input(str(field.label), [field]) for field in form}
    rows = {
        formset.prefix: {str(key(row)): _input(noun, list(row)) for row in formset.initial_forms}
        for noun, formset in formsets.items()
    }
    return Version(fields=fields, rows=rows, facts=list(facts))


def _input(label: str, fields: Sequence[forms.BoundField]) -> Input:
    shown = [field for field in fields if not field.is_hidden and field.name != "DELETE"]
    words = [_in_words(field, is_alone=len(fields) == 1) for field in shown]
    values = {field.name: _as_posted(field) for field in fields if not field.field.disabled}
    return Input(label=label, text=", ".join(filter(None, words)), values=values)


def _as_posted(field: forms.BoundField) -> list[str]:
    if isinstance(field.field, forms.BooleanField):
        return ["on"] if field.value() else []
    widget = field.field.widget
    if isinstance(widget, RelatedFieldWidgetWrapper):
        widget = widget.widget
    value = widget.format_value(field.value())
    return _tidy(value if isinstance(value, list) else [value or ""])


def _tidy(values: Sequence[str]) -> list[str]:
    """Remove the differences that a browser makes by itself: line endings, order and empty values."""
    return sorted(filter(None, ("\n".join(str(value).strip().splitlines()) for value in values)))


def _in_words(field: forms.BoundField, *, is_alone: bool) -> str:
    values = _as_posted(field)
    if isinstance(field.field, forms.BooleanField):
        if is_alone:
            return "Yes" if values else "No"
        return str(field.label) if values else ""
    if isinstance(field.field, forms.ChoiceField):
        choices: Any = field.field.choices
        values = [str(label) for value, label in choices if str(value) in values]
    return ", ".join(values)


def changes_since(seen: Version, current: Version, posted: QueryDict) -> list[NewerChange]:
    """What others have changed, marking whatever this form changes too."""
    changes = list(_changed_facts(seen.facts, current.facts))
    mine = {name: posted.getlist(name) for name in posted}
    for name, shown in current.fields.items():
        if (before := seen.fields.get(name)) and before != shown:
            changes.append(NewerChange(shown.label, before.text, shown.text, bool(_edits(before, mine))))
    for prefix, rows in current.rows.items():
        rows_before = seen.rows.get(prefix, {})
        my_rows = _posted_rows(posted, prefix)
        for index, (key, before) in enumerate(rows_before.items()):
            if (after := rows.get(key)) != before:
                is_mine_too = bool(_edits(before, my_rows[index]))
                changes.append(NewerChange(before.label, before.text, after.text if after else "", is_mine_too))
        changes += [NewerChange(row.label, "", row.text) for key, row in rows.items() if key not in rows_before]
    return changes


def _changed_facts(before: Sequence[str], after: Sequence[str]) -> Iterator[NewerChange]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if kind != "equal":
            yield NewerChange("", "\n".join(before[start:end]), "\n".join(after[new_start:new_end]))


def _edits(shown: Input, mine: Values) -> Values:
    """The fields of this input to which the form gives other values."""
    return {name: mine.get(name, []) for name, old in shown.values.items() if _tidy(mine.get(name, [])) != old}


def _posted_rows(posted: QueryDict, prefix: str) -> defaultdict[int, Values]:
    rows: defaultdict[int, Values] = defaultdict(dict)
    for name in posted:
        if found := re.fullmatch(rf"{re.escape(prefix)}-([0-9]{{1,4}})-(.+)", name):
            rows[int(found[1])][found[2]] = posted.getlist(name)
    return rows


def merged(seen: Version, current: Version, posted: QueryDict) -> QueryDict:
    """The form as it would be if these same edits had been made on a page opened just now."""
    data = posted.copy()
    mine = {name: posted.getlist(name) for name in posted}
    for name, shown in current.fields.items():
        edits = _edits(seen.fields[name], mine) if name in seen.fields else {}
        _put(data, "", shown.values | edits)
    for prefix, stored in current.rows.items():
        rows = _merged_rows(seen.rows.get(prefix, {}), stored, _posted_rows(posted, prefix))
        for name in [name for name in data if name.startswith(f"{prefix}-")]:
            del data[name]
        data[f"{prefix}-INITIAL_FORMS"] = str(len(stored))
        data[f"{prefix}-TOTAL_FORMS"] = str(len(rows))
        for index, row in enumerate(rows):
            _put(data, f"{prefix}-{index}-", row)
    return data


def _merged_rows(seen: dict[str, Input], stored: dict[str, Input], mine: defaultdict[int, Values]) -> list[Values]:
    edits = {key: _edits(shown, mine[index]) for index, (key, shown) in enumerate(seen.items())}
    rows = [shown.values | edits.get(key, {}) for key, shown in stored.items()]
    for index, key in enumerate(seen):
        if key not in stored and edits[key] and "DELETE" not in edits[key]:
            rows.append(mine[index] | {"id": []})  # Someone removed a row that this form edits. It becomes a new one.
    return rows + [row for index, row in sorted(mine.items()) if index >= len(seen)]


def _put(data: QueryDict, prefix: str, values: Values) -> None:
    for name, items in values.items():
        if items:
            data.setlist(prefix + name, items)
        else:
            data.pop(prefix + name, None)
