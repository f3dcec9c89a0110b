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


class ItemForm(forms.ModelForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["key"].required = False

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
        last_position = max((form.instance.position for form in self.forms), default=0)
        for form in rows:
            item = form.instance
            if item.pk is None and "position" not in form.changed_data:
                last_position += 1
                item.position = last_position
            if not item.key:
                item.key = unused_id(slugify(item.text)[:_MADE_ID_LENGTH].strip("-") or "check", taken)
                form.cleaned_data["key"] = item.key
                taken.add(item.key)
            elif fault := _why_not_its_id(item, stored.get(item.key), past.get(item.key, [])):
                form.add_error("key", fault)
        super().clean()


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
        "to another check. Leave it empty to have one made."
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
