"""Policies: editing a draft, previewing it and publishing it."""

from __future__ import annotations

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from ..models import Policy
from ..operations.publish import publish
from ..queries.policies import describe_policy, preview_mapping
from .base import acting
from .mapping_form import ANSWER_FIELDS, PATH_FIELDS, MappingFields, mapping_initial, read_mapping

_MAPPING_HELP = (
    "For payloads in the agent’s own format. Without a mapping, reviewers can only respond. "
    "Name fields by path, such as order.id, or $ for the whole payload. A decision that sends nothing is not offered."
)


class PolicyForm(MappingFields, forms.ModelForm):  # type: ignore[type-arg]
    reason_lines = forms.CharField(
        label="Reasons",
        required=False,
        widget=forms.Textarea({"rows": 4, "cols": 60}),
        help_text="One on each line. Reviewers choose among them when they edit or reject.",
    )

    class Meta:
        model = Policy
        fields = ["team", "checklist", "deadline_minutes"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {
            **self.initial,
            "reason_lines": "\n".join(self.instance.reasons),
            **mapping_initial(self.instance.mapping),
        }

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        self.instance.reasons = list(
            dict.fromkeys(filter(None, map(str.strip, given.get("reason_lines", "").splitlines())))
        )
        self.instance.mapping = read_mapping(given)
        return given


@admin.register(Policy)
class PolicyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = PolicyForm
    list_display = ["__str__", "team", "checklist", "published_at", "published_by"]
    list_filter = ["agent"]
    list_select_related = ["agent", "team", "checklist", "published_by"]
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # A draft begins on its agent's page, as a copy of the version in force.

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is None or obj.number is None

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj is not None and obj.number is None

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj and obj.number:
            return [(None, {"fields": ["agent", "published_at", "published_by"]})]
        return [
            ("Where reviews go", {"fields": ["team", "checklist", "deadline_minutes", "reason_lines"]}),
            ("Answer mapping", {"fields": [*PATH_FIELDS, *ANSWER_FIELDS], "description": _MAPPING_HELP}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["agent", "published_at", "published_by"] if obj and obj.number else []

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        stored = Policy.objects.get(pk=context["original"].pk)
        context |= {"document": describe_policy(stored), "previews": preview_mapping(stored, acting(request))}
        return super().render_change_form(request, context, *args, **kwargs)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if "_publish" not in request.POST:
            return super().response_change(request, obj)
        messages.success(request, f"Published {publish(policy_id=obj.pk, by=acting(request), now=timezone.now())}.")
        return redirect("admin:reviews_policy_change", obj.pk)
