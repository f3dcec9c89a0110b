"""Creating and changing teams."""

from collections.abc import Mapping
from datetime import datetime

from django.db import transaction

from ..core.receipts import Actor
from ..core.setting_changes import describe_setting, record_change
from ..domain.errors import Invalid
from ..domain.values import JsonObject
from ..models import Team
from ..queue.manage_work import return_work


def ensure_team(name: str, *, by: Actor, now: datetime) -> Team:
    name = " ".join(name.split())
    if not 0 < len(name) <= 80 or not name.isprintable():
        raise Invalid("A team’s name must be 1 to 80 printable characters.")
    with transaction.atomic():
        team, created = Team.objects.get_or_create(name__iexact=name, defaults={"name": name})
        if created:
            record_change(team, before=None, by=by, now=now)
    return team


def change_team(team: Team, terms: Mapping[str, object], *, by: Actor, now: datetime) -> None:
    """Write new values to a team's fields, with a receipt."""
    with transaction.atomic():
        before = describe_setting(team)
        Team.objects.filter(pk=team.pk).update(**terms)
        team.refresh_from_db()
        record_team_change(team, before=before, by=by, now=now)


def record_team_change(team: Team, *, before: JsonObject | None, by: Actor, now: datetime) -> None:
    """Record a change to a team, and put back in the queue what its members may no longer decide."""
    if record_change(team, before=before, by=by, now=now) and before:
        return_work(list(team.members.all()), by=by, now=now)
