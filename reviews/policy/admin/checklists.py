"""The admin's pages for checklists."""

from typing import Any

from django import forms
from django.contrib import admin
from django.utils.text import slugify

from ...admin.base import Rows, SettingAdmin
from ...domain.checklists import unused_id
from ...models import Checklist, ChecklistItem
from ..queries.checklists import past_wordings

_MADE_ID_LENGTH = 32
_LAST = 32_767
"""The highest position that can be stored. An empty one stands for it until the checks are numbered."""


class ItemForm(forms.ModelForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["key"].required = False
        position = self.fields["position"]
        position.required = False
        position.initial = None
        position.widget.attrs["placeholder"] = "Last"

    def clean_position(self) -> int:
        position = self.cleaned_data["position"]
        return _LAST if position is None else int(position)

    def place(self) -> tuple[int, int]:
        """Where the check sorts. One that is given another's position takes it, and the other makes way."""
        before = self.initial.get("position")
        after = self.instance.position
        if before == after:
            return after, 0
        has_moved_down = after == _LAST or (before is not None and before < after)
        return after, 1 if has_moved_down else -1

    def clean_key(self) -> str:
        """A check that has an id keeps it if the field is emptied."""
        return str(self.cleaned_data["key"] or self.instance.key)


class ItemFormSet(forms.BaseInlineFormSet):  # type: ignore[type-arg]
    """Keeps each id with one check for good. API clients answer by id, and probes name their check by it."""

    def clean(self) -> None:
        stored = {item.key: item for item in ChecklistItem.objects.filter(checklist=self.instance.pk)}
        past = past_wordings(self.instance)
        rows = [
            form for form in self.forms if form.is_valid() and form.has_changed() and not form.cleaned_data["DELETE"]
        ]
        taken = {*stored, *past, *(form.instance.key for form in rows)}
        for form in rows:
            item = form.instance
            if not item.key:
                item.key = unused_id(slugify(item.text)[:_MADE_ID_LENGTH].strip("-") or "check", taken)
                form.cleaned_data["key"] = item.key
                taken.add(item.key)
            elif fault := _why_not_its_id(item, stored.get(item.key), past.get(item.key, [])):
                form.add_error("key", fault)
        super().clean()

    def save(self, commit: bool = True) -> list[Any]:
        """Save the checks, and number them from 1 in their new order."""
        saved = super().save(commit)
        kept: list[Any] = [form for form in self.forms if form.instance.pk and form not in self.deleted_forms]
        for position, form in enumerate(sorted(kept, key=ItemForm.place), 1):
            ChecklistItem.objects.filter(pk=form.instance.pk).update(position=position)
        return saved


def _why_not_its_id(item: ChecklistItem, holder: ChecklistItem | None, past_texts: list[str]) -> str:
    advice = "An id stays with its check, so choose another."
    if holder and holder.pk != item.pk:
        return f"“{item.key}” is the id of “{holder.text}”. {advice} To reorder checks, change their positions."
    if not holder and past_texts and item.text not in past_texts:
        return f"“{item.key}” was the id of “{past_texts[-1]}”. {advice}"
    return ""


class Items(Rows):
    model = ChecklistItem
    form = ItemForm
    formset = ItemFormSet
    fields = ["position", "text", "key", "allows_na"]
    description = (
        "Word each so that “yes” is the safe answer. The id is how the API and receipts name it, and can never pass "
        "to another check. Leave it empty to have one made. A check with no position goes last."
    )


@admin.register(Checklist)
class ChecklistAdmin(SettingAdmin):
    list_display = ["name", "size"]
    search_fields = ["name"]
    inlines = [Items]
    fieldsets = [
        (None, {"fields": ["name"], "description": "Changes apply to new reviews. Open ones keep their copy."})
    ]

    @admin.display(description="Checks")
    def size(self, checklist: Checklist) -> int:
        return checklist.items.count()
