"""Recording changes to teams, checklists, addresses and agents' settings."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from urllib.parse import urlsplit

from django.db import transaction

from ..accounts.people import require_admin
from ..domain.checklists import Check
from ..domain.errors import Invalid
from ..domain.values import JsonObject, digest
from ..models import ATTENTION, Address, Agent, Checklist, ChecklistItem, ReceiptKind, Team
from ..queue.manage_work import return_work
from .receipts import Actor, append

Setting = Team | Checklist | Agent | Address

_KINDS = {
    Team: ReceiptKind.ACCESS,
    Checklist: ReceiptKind.CHECKLIST,
    Agent: ReceiptKind.AGENT,
    Address: ReceiptKind.ACCESS,
}


def describe(setting: Setting) -> JsonObject | None:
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
            "active": stored.is_active,
        }
    return _describe_team(stored) if isinstance(stored, Team) else None


def _describe_team(team: Team) -> JsonObject:
    calendar = {name: getattr(team, name) for name in ("time_zone", "days", "opens", "closes", "region", "closed_on")}
    limits = [str(limit) for limit in team.limits.select_related("person")]
    terms = {"calendar": calendar, "limits": limits, "attention": {name: getattr(team, name) for name in ATTENTION}}
    return {"name": team.name, "backup": team.backup and team.backup.name} | terms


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
        if isinstance(setting, Team) and before:
            return_work(list(setting.members.all()), by=by, now=now)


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
    """`terms` are its new values, by field."""
    with transaction.atomic():
        before = describe(team)
        Team.objects.filter(pk=team.pk).update(**terms)
        team.refresh_from_db()
        record_change(team, before=before, by=by, now=now)


def ensure_checklist(name: str, checks: Sequence[Check]) -> Checklist:
    """For a first policy. One that exists is left as admins have made it."""
    with transaction.atomic():
        checklist, created = Checklist.objects.get_or_create(name=name)
        if created:
            ChecklistItem.objects.bulk_create(
                ChecklistItem(
                    checklist=checklist, position=at, key=check.id, text=check.text, allows_na=check.allows_na
                )
                for at, check in enumerate(checks, 1)
            )
    return checklist
