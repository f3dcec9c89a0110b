"""Checklists."""

from django.contrib import admin

from ..models import Checklist, ChecklistItem
from .base import Recorded


class Items(admin.TabularInline):  # type: ignore[type-arg]
    model = ChecklistItem
    fields = ["position", "text", "key", "allows_na"]
    prepopulated_fields = {"key": ["text"]}
    extra = 1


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
