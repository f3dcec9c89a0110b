"""Recording changes to teams, checklists and agents' settings."""

from datetime import datetime

from django.db import transaction

from ..domain.errors import Invalid
from ..domain.values import JsonObject
from ..ledger.append import Actor, append
from ..models import Agent, Checklist, ReceiptKind, Team
from .accounts import require_admin

Setting = Team | Checklist | Agent

_KINDS = {Team: ReceiptKind.ACCESS, Checklist: ReceiptKind.CHECKLIST, Agent: ReceiptKind.AGENT}


def describe(setting: Setting) -> JsonObject | None:
    """The setting as it is stored now, or None if it is not."""
    stored = type(setting).objects.filter(pk=setting.pk).first()
    if isinstance(stored, Checklist):
        return {"name": stored.name, "checks": [check.as_json() for check in stored.checks()]}
    if isinstance(stored, Agent):
        return {"title": stored.title, "purpose": stored.purpose, "safe_to_replay": stored.safe_to_replay}
    return {"name": stored.name} if stored else None


def record_change(setting: Setting, *, before: JsonObject | None, by: Actor, now: datetime) -> None:
    """Call in the transaction that changed the setting."""
    require_admin(by)
    after = describe(setting)
    if after != before:
        verb = "Created" if before is None else "Changed"
        append(
            _KINDS[type(setting)],
            f"{verb} the {setting._meta.verbose_name} {setting}",
            {"id": setting.pk, "before": before, "after": after},
            by=by,
            at=now,
            agent_id=setting.pk if isinstance(setting, Agent) else None,
        )


def ensure_team(name: str, *, by: Actor, now: datetime) -> Team:
    name = " ".join(name.split())
    if not 0 < len(name) <= 80 or not name.isprintable():
        raise Invalid("A team’s name must be 1 to 80 printable characters.")
    with transaction.atomic():
        team, created = Team.objects.get_or_create(name__iexact=name, defaults={"name": name})
        if created:
            record_change(team, before=None, by=by, now=now)
    return team
