"""Giving a receipt, and telling the admins, when a judge gains or loses trust."""

from dataclasses import asdict
from datetime import datetime

from django.db import transaction

from ..core.receipts import append
from ..core.responsibility import admins_besides
from ..models import ActorType, Judge, ReceiptKind
from ..notifications.events import Event
from ..notifications.notify import announce
from .queries.trust import trust_of


def record_trust(*, judge: Judge, now: datetime) -> bool:
    """Record any change in a judge's trust. Returns whether it is trusted."""
    with transaction.atomic():
        judge = Judge.objects.select_for_update(no_key=True).get(pk=judge.pk)
        trust = trust_of(judge, now=now)
        if trust.is_trusted != judge.was_trusted:
            judge.was_trusted = trust.is_trusted
            judge.save(update_fields=["was_trusted"])
            summary = f"{judge} is {'now' if trust.is_trusted else 'no longer'} trusted"
            details = {"change": "judge_trust", "trusted": trust.is_trusted, "version": judge.number} | asdict(trust)
            append(ReceiptKind.AGENT, summary, details, by=ActorType.SYSTEM, at=now, agent_id=judge.agent_id)
            text = f"{summary}. {trust.shortfall}".strip()
            announce(Event.CONTROL_CHANGED, text, about=judge.get_absolute_url(), people=admins_besides(), now=now)
    return trust.is_trusted
