"""The admin's pages for issuing and revoking API tokens."""

from __future__ import annotations

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from ...admin.base import VersionCheckedAdmin, acting
from ...domain.roles import Role
from ...models import Agent, Person, Token
from .. import people


class TokenForm(forms.Form):
    person = forms.ModelChoiceField(
        Person.objects.filter(role=Role.SERVICE, is_active=True),
        label="Service",
        help_text="A person’s token comes only from the command “merehaven token”.",
    )
    days = forms.IntegerField(
        label="Days until it expires",
        required=False,
        initial=settings.MEREHAVEN_TOKEN_DAYS,
        min_value=1,
        max_value=people.MAX_TOKEN_DAYS,
    )
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.all(),
        label="Only these agents",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, it works for every agent.",
    )


class TokenStateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("working", "Working"), ("ended", "Expired or revoked")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        works = Q(revoked_at=None) & ~Q(expires_at__lte=timezone.now())
        return queryset.filter(works if self.value() == "working" else ~works)


@admin.register(Token)
class TokenAdmin(VersionCheckedAdmin):
    list_display = ["hint", "person", "agents", "created_at", "expires_at", "revoked_at"]
    list_display_links = None
    list_filter = [TokenStateFilter]
    search_fields = ["person__username", "hint"]
    fields = readonly_fields = ("hint", "person", "agents", "created_at", "expires_at", "revoked_at")
    actions = ["revoke"]

    @admin.display(description="Agents")
    def agents(self, token: Token) -> str:
        return ", ".join(token.only_agents) or "All"

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = TokenForm(request.POST if request.method == "POST" else None)
        context = self.admin_site.each_context(request) | {
            "title": "Issue an API token",
            "opts": self.opts,
            "form": form,
        }
        if form.is_valid():
            context["secret"] = people.issue_token(**form.cleaned_data, by=acting(request), now=timezone.now())
        return TemplateResponse(request, "accounts/issue_token.html", context)

    @admin.action(description="Revoke the selected tokens")
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        for token in queryset:
            people.revoke_token(token_id=token.pk, by=acting(request), now=timezone.now())
        messages.success(request, "Those tokens no longer work.")
