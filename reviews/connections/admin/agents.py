"""Agents."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AdminTextInputWidget
from django.http import HttpRequest
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.html import format_html
from pydantic import ValidationError

from ...admin.base import SettingAdmin, acting
from ...admin.pages import route
from ...controls.admin import stage
from ...domain.agent_settings import AgentSettings
from ...models import Agent
from ...policy.agent_settings import declare
from ...runtime.agents import runtime_for
from .connecting import connect, first_review
from .displays import displays

_LISTS = ("repeatable", "ignored_fields")
_DECLARED = (*_LISTS, "runs_at_once")


class AgentForm(forms.ModelForm):  # type: ignore[type-arg]
    """An agent's form. Where the agent has no `merehaven.json` here, an admin gives those settings."""

    repeatable = forms.CharField(
        required=False,
        help_text="Nodes and tools that may safely run twice, separated by commas.",
        widget=AdminTextInputWidget,
    )
    ignored_fields = forms.CharField(
        required=False,
        help_text="Fields of its payloads that are no part of the request, such as trace_id, separated by commas.",
        widget=AdminTextInputWidget,
    )
    runs_at_once = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=10_000,
        help_text="The most of its threads that may run at one time. Leave it empty for the usual limit.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in _LISTS:
            self.initial[name] = ", ".join(getattr(self.instance.settings, name))
        self.initial["runs_at_once"] = self.instance.settings.runs_at_once
        for name in _DECLARED:
            if runtime_for(self.instance).uses_config_files:
                self.fields[name].disabled = True
                self.fields[name].help_text = "Its author sets this in merehaven.json."
        self.fields["runs_at_once"].help_text += f" The limit is now {self.instance.runs_at_once:,}."

    def clean(self) -> None:
        given = {name: self.cleaned_data.get(name, "").split(",") for name in _LISTS}
        lists = {name: list(filter(str.strip, given[name])) for name in _LISTS}
        limit = self.cleaned_data.get("runs_at_once")
        try:
            self.settings = AgentSettings.model_validate({**lists, "runs_at_once": limit})
        except ValidationError:
            raise forms.ValidationError("A name is longer than 200 characters. Separate them with commas.") from None


@admin.register(Agent)
class AgentAdmin(SettingAdmin):
    form = AgentForm
    list_display = ["title", "name", "runs_on", "stage_link", "policy_in_force", "is_available"]
    list_filter = ["stage", "is_available", "server"]
    list_select_related = ["server", "service", "policy__team", "promotion"]
    search_fields = ["name", "title"]
    fields = [
        "name",
        "runs_on",
        "is_available",
        "stage_link",
        "policy_in_force",
        "actions_link",
        "title",
        "purpose",
        "owner",
        "safe_to_replay",
        *_DECLARED,
    ]
    readonly_fields = ["name", "runs_on", "is_available", "stage_link", "policy_in_force", "actions_link"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # They come from a langgraph.json, an Agent Server or “Connect an agent”.

    def save_model(self, request: HttpRequest, obj: Agent, form: Any, change: bool) -> None:
        form.changed_data[:] = [name for name in form.changed_data if name not in _DECLARED]
        super().save_model(request, obj, form, change)
        if not runtime_for(obj).uses_config_files:
            declare(agent=obj, settings=form.settings, by=acting(request), now=timezone.now())

    @admin.display(description="Runs on")
    def runs_on(self, agent: Agent) -> str:
        return runtime_for(agent).runs_on

    @admin.display(description="Policy")
    def policy_in_force(self, agent: Agent) -> str:
        assert agent.policy is not None
        url = reverse("admin:reviews_policy_change", args=[agent.policy_id])
        return format_html('<a href="{}">Version {}</a>, for {}', url, agent.policy.number, agent.policy.team)

    @admin.display(description="Stage", ordering="stage")
    def stage_link(self, agent: Agent) -> str:
        waiting = ", with a promotion waiting" if hasattr(agent, "promotion") else ""
        return format_html(
            '<a href="{}">{}</a>{}', reverse("admin:agent-stage", args=[agent.pk]), agent.get_stage_display(), waiting
        )

    @admin.display(description="Actions")
    def actions_link(self, agent: Agent) -> str:
        return format_html(
            '<a href="{}">How they are titled and shown</a>', reverse("admin:agent-displays", args=[agent.pk])
        )

    def get_urls(self) -> list[URLPattern]:
        return [
            route("connect/", connect, "agent-connect", "GET", "POST"),
            route("connect/first-review/", first_review, "agent-first-review"),
            route("<uuid:agent_id>/stage/", stage, "agent-stage", "GET", "POST"),
            route("<uuid:agent_id>/actions/", displays, "agent-displays", "GET", "POST"),
            *super().get_urls(),
        ]
