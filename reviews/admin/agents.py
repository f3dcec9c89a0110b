"""Agents."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from ..models import Agent
from ..operations.publish import draft_policy
from .base import Recorded, acting


@admin.register(Agent)
class AgentAdmin(Recorded):
    list_display = ["title", "name", "runs_on", "stage", "policy_in_force", "is_available"]
    list_filter = ["stage", "is_available", "server"]
    list_select_related = ["server", "policy__team"]
    search_fields = ["name", "title"]
    fields = [
        "name",
        "runs_on",
        "is_available",
        "stage",
        "policy_in_force",
        "title",
        "purpose",
        "safe_to_replay",
    ]
    readonly_fields = ["name", "runs_on", "is_available", "stage", "policy_in_force"]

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

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        if "_draft" in request.POST:
            return redirect("admin:reviews_policy_change", draft_policy(agent_id=obj.pk, by=acting(request)).pk)
        return super().response_change(request, obj)
