"""Agents."""

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern, reverse
from django.utils.html import format_html

from ..models import Agent
from .base import Recorded
from .stages import stage
from .views import route


@admin.register(Agent)
class AgentAdmin(Recorded):
    list_display = ["title", "name", "runs_on", "stage_link", "policy_in_force", "is_available"]
    list_filter = ["stage", "is_available", "server"]
    list_select_related = ["server", "policy__team", "promotion"]
    search_fields = ["name", "title"]
    fields = [
        "name",
        "runs_on",
        "is_available",
        "stage_link",
        "policy_in_force",
        "title",
        "purpose",
        "owner",
        "safe_to_replay",
    ]
    readonly_fields = ["name", "runs_on", "is_available", "stage_link", "policy_in_force"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # They come from a langgraph.json or an Agent Server.

    @admin.display(description="Runs on")
    def runs_on(self, agent: Agent) -> str:
        return str(agent.server or "Merehaven’s worker")

    @admin.display(description="Policy")
    def policy_in_force(self, agent: Agent) -> str:
        assert agent.policy is not None
        url = reverse("admin:reviews_policy_change", args=[agent.policy_id])
        return format_html('<a href="{}">Version {}</a>, for {}', url, agent.policy.number, agent.policy.team)

    @admin.display(description="Stage", ordering="stage")
    def stage_link(self, agent: Agent) -> str:
        waiting = ", with a promotion waiting" * hasattr(agent, "promotion")
        return format_html(
            '<a href="{}">{}</a>{}', reverse("admin:agent-stage", args=[agent.pk]), agent.get_stage_display(), waiting
        )

    def get_urls(self) -> list[URLPattern]:
        return [route("<uuid:agent_id>/stage/", stage, "agent-stage", "GET", "POST"), *super().get_urls()]
