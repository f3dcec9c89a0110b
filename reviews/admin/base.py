"""What the admin's pages share."""

from __future__ import annotations

from http import HTTPStatus
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.db import transaction
from django.forms import BaseForm, ModelForm
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from ..core.setting_changes import describe_setting, record_change
from ..models import Person
from .versions import STALE, Version, changes_since, merged, version_of


def acting(request: HttpRequest) -> Person:
    assert isinstance(request.user, Person)
    return request.user


class _Stale(BaseForm):
    """Makes a form invalid, so that the admin shows it again and saves nothing."""

    def full_clean(self) -> None:
        super().full_clean()
        self.add_error(None, STALE)


class VersionCheckedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """An admin whose form never undoes a newer change. It never deletes, since receipts name its records."""

    show_facets = admin.ShowFacets.NEVER

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def facts(self, obj: Any) -> list[str]:
        """Sentences about whatever saving the form would change, though it has no field for it."""
        return []

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        with transaction.atomic():
            obj = self.get_object(request, unquote(object_id)) if object_id else None
            if obj is None:
                return super().changeform_view(request, object_id, form_url, extra_context)
            if request.method == "POST":
                obj = type(obj).objects.select_for_update(no_key=True).get(pk=obj.pk)
            current = self._version(request, obj)
            context: dict[str, Any] = {"version": current.signed}
            seen = Version.posted(request.POST)
            if request.method != "POST" or seen == current:
                return super().changeform_view(request, object_id, form_url, context)
            if seen:
                context["conflict"] = changes_since(seen, current, request.POST)
                request.POST = merged(seen, current, request.POST)  # type: ignore[assignment]
            request.is_stale = True  # type: ignore[attr-defined]
            reply = super().changeform_view(request, object_id, form_url, context)
            reply.status_code = HTTPStatus.CONFLICT
            return reply

    def _version(self, request: HttpRequest, obj: Any) -> Version:
        form = self.get_form(request, obj, change=True)(instance=obj)
        formsets = {
            str(inline.verbose_name).capitalize(): formset(instance=obj, queryset=inline.get_queryset(request))
            for formset, inline in self.get_formsets_with_inlines(request, obj)
        }
        return version_of(form, formsets, facts=self.facts(obj))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        return type(form)(form.__name__, (_Stale, form), {}) if hasattr(request, "is_stale") else form


class SettingAdmin(VersionCheckedAdmin):
    """An admin that records each change in a receipt, with the setting before and after."""

    def save_model(self, request: HttpRequest, obj: Any, form: ModelForm[Any], change: bool) -> None:
        obj.as_it_was = describe_setting(obj)
        obj.save(update_fields=form.changed_data if change else None)

    def save_related(self, request: HttpRequest, form: ModelForm[Any], formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        self.record(form.instance, by=acting(request))

    def record(self, setting: Any, *, by: Person) -> None:
        record_change(setting, before=setting.as_it_was, by=by, now=timezone.now())


class Rows(admin.TabularInline):  # type: ignore[type-arg]
    """An inline table with a few spare rows. Django's own leaves its inputs without labels."""

    template = "admin/rows.html"
    extra = 3
    description = ""
