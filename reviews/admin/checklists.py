"""Checklists."""

from django.contrib import admin

from ..models import Checklist, ChecklistItem
from .base import Recorded, Rows


class Items(Rows):
    model = ChecklistItem
    fields = ["position", "text", "key", "allows_na"]
    prepopulated_fields = {"key": ["text"]}
    description = "Word each so that “yes” is the safe answer. The id is how the API and receipts name it."


@admin.register(Checklist)
class ChecklistAdmin(Recorded):
    list_display = ["name", "size"]
    search_fields = ["name"]
    inlines = [Items]
    fieldsets = [
        (
            None,
            {"fields": ["name"], "description": "Changes apply to new reviews. Open ones keep their copy."},
        )
    ]

    @admin.display(description="Checks")
    def size(self, checklist: Checklist) -> int:
        return checklist.items.count()
