"""What the admin's pages share."""

from __future__ import annotations

from typing import Any

from django.contrib import admin
from django.forms import BaseModelFormSet, ModelForm
from django.http import HttpRequest
from django.utils import timezone

from ..models import Person
from ..operations.configure import describe, record_change


def acting(request: HttpRequest) -> Person:
    assert isinstance(request.user, Person)
    return request.user


class Kept(admin.ModelAdmin):  # type: ignore[type-arg]
    """Receipts and past reviews refer to these rows, so none is ever deleted."""

    show_facets = admin.ShowFacets.NEVER

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class Recorded(Kept):
    """A plain setting, whose receipt holds it as it was and as it is. The admin supplies the transaction."""

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm[Any], change: bool) -> None:
        obj.as_it_was = describe(obj)
        obj.save(update_fields=form.changed_data if change else None)

    def save_related(
        self,
        request: HttpRequest,
        form: ModelForm[Any],
        formsets: list[BaseModelFormSet[Any, Any]],
        change: bool,
    ) -> None:
        super().save_related(request, form, formsets, change)
        record_change(form.instance, before=form.instance.as_it_was, by=acting(request), now=timezone.now())


class Rows(admin.TabularInline):  # type: ignore[type-arg]
    """A plain table with a few spare rows. The stock one leaves its inputs without labels."""

    template = "admin/rows.html"
    extra = 3
    description = ""
