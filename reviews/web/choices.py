"""Choices that the filter forms of several pages offer."""

from ..models import Agent


def agent_choices() -> list[tuple[str, str]]:
    return [("", "All agents"), *Agent.objects.values_list("name", "title")]
