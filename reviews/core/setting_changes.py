"""Recording changes to teams, checklists, addresses and agents' settings."""

from datetime import datetime
from urllib.parse import urlsplit

from ..domain.values import JsonObject, digest
from ..models import OVERSIGHT_SETTINGS, Address, Agent, Checklist, ReceiptKind, Team
from .access import require_admin
from .receipts import Actor, append

Setting = Team | Checklist | Agent | Address

_KINDS = {
    Team: ReceiptKind.ACCESS,
    Checklist: ReceiptKind.CHECKLIST,
    Agent: ReceiptKind.AGENT,
    Address: ReceiptKind.ACCESS,
}


def describe_setting(setting: Setting) -> JsonObject | None:
    """The setting as it is stored now, or None if it is not."""
    stored = type(setting).objects.filter(pk=setting.pk).first()
    if isinstance(stored, Checklist):
        return {"name": stored.name, "checks": [check.as_json() for check in stored.checks()]}
    if isinstance(stored, Agent):
        return {
            "title": stored.title,
            "purpose": stored.purpose,
            "owner": stored.owner,
            "safe_to_replay": stored.safe_to_replay,
        }
    if isinstance(stored, Address):
        where = stored.target if stored.kind == "email" else urlsplit(stored.target).hostname
        return {
            "name": stored.name,
            "kind": stored.kind,
            "to": where,
            "fingerprint": digest([stored.target, stored.secret])[:12],
            "events": stored.events,
            "team": stored.team and stored.team.name,
            "service": stored.service and stored.service.username,
            "active": stored.is_active,
        }
    return _describe_team(stored) if isinstance(stored, Team) else None


def _describe_team(team: Team) -> JsonObject:
    calendar = {name: getattr(team, name) for name in ("time_zone", "days", "opens", "closes", "region", "closed_on")}
    return {
        "name": team.name,
        "backup": team.backup and team.backup.name,
        "calendar": calendar,
        "limits": [str(limit) for limit in team.limits.select_related("person")],
        "attention": {name: getattr(team, name) for name in OVERSIGHT_SETTINGS},
    }


def record_change(setting: Setting, *, before: JsonObject | None, by: Actor, now: datetime) -> bool:
    """Append a receipt if the setting has changed, and say whether it has. Call it in the same transaction."""
    require_admin(by)
    after = describe_setting(setting)
    if after == before:
        return False
    verb = "Created" if before is None else "Changed"
    append(
        _KINDS[type(setting)],
        f"{verb} the {setting._meta.verbose_name} {setting}",
        {"id": setting.pk, "before": before, "after": after},
        by=by,
        at=now,
        agent_id=setting.pk if isinstance(setting, Agent) else None,
    )
    return True
