"""Choices that the filter forms of several pages offer."""

from functools import cache
from zoneinfo import available_timezones

from django.conf import settings

from ..models import Agent


def agent_choices() -> list[tuple[str, str]]:
    return [("", "All agents"), *Agent.objects.values_list("name", "title")]


@cache  # Listing them reads every zone's file.
def zone_choices() -> list[tuple[str, str]]:
    return [
        ("", f"The installation’s ({settings.TIME_ZONE})"),
        *((zone, zone) for zone in sorted(available_timezones())),
    ]
