"""Writing an agent's judge, and switching it on and off."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..core.access import require
from ..core.locks import lock_agent
from ..core.receipts import append
from ..core.responsibility import admins_besides, is_only_admin
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import ADMINS
from ..domain.values import JsonObject, digest, storable
from ..models import Judge, Person, ReceiptKind
from ..notifications.events import Event
from ..notifications.notify import announce
from .destination import check_destination
from .rubric import LONGEST_GUIDANCE, check_criteria, prompt_for


def describe_judge(judge: Judge) -> JsonObject:
    return {
        "version": judge.number,
        "criteria": judge.criteria,
        "prompt": judge.prompt,
        "model": judge.model,
        "url": judge.url,
        "api_key_variable": judge.api_key_variable,
    }


def fingerprint_of(judge: Judge | None) -> str:
    """What a form carries, so that nobody replaces or switches on a judge that they have not seen."""
    return digest(describe_judge(judge))[-16:] if judge else ""


def save_judge(
    *,
    agent_id: UUID,
    criteria: Sequence[tuple[str, str]],
    guidance: str = "",
    model: str,
    url: str = "",
    api_key_variable: str = "",
    seen: str = "",
    by: Person,
    now: datetime,
) -> Judge:
    """Save an agent's judge. Any change but that of its key makes a new version, which is off and has no ratings."""
    require(by, ADMINS)
    questions = check_criteria(criteria)
    if len(guidance) > LONGEST_GUIDANCE or guidance != storable(guidance):
        raise Invalid.at("guidance", f"Write up to {LONGEST_GUIDANCE:,} characters of text.")
    address = check_destination(model, url, api_key_variable)
    with transaction.atomic():
        agent = lock_agent(agent_id)
        current = Judge.objects.select_for_update(no_key=True).filter(agent=agent, is_current=True).first()
        _require_seen(current, seen)
        written = (list(questions.items()), guidance, model, address)
        if current and written == (list(current.criteria.items()), current.guidance, current.model, current.url):
            _change_key(current, api_key_variable, by, now)
            return current
        Judge.objects.filter(agent=agent, is_current=True).update(is_current=False, is_on=False)
        judge = Judge.objects.create(
            agent=agent,
            number=current.number + 1 if current else 1,
            criteria=questions,
            guidance=guidance,
            prompt=prompt_for(questions, guidance),
            model=model,
            url=address,
            api_key_variable=api_key_variable,
            created_at=now,
            proposed_by=by,
        )
        replaced = f", and switched off version {current.number}" if current and current.is_on else ""
        _record(judge, f"Saved {judge}{replaced}", "judge_saved", by, now)
        text = f"{by} wrote {judge}. It sends nothing until another admin switches it on."
        announce(Event.CONTROL_CHANGED, text, about=judge.get_absolute_url(), people=admins_besides(by.pk), now=now)
    return judge


def _change_key(judge: Judge, api_key_variable: str, by: Person, now: datetime) -> None:
    if judge.api_key_variable != api_key_variable:
        judge.api_key_variable = api_key_variable
        judge.resting_until = None
        judge.save(update_fields=["api_key_variable", "resting_until"])
        _record(judge, f"Changed the key of {judge}", "judge_key", by, now)


def needs_second_admin(judge: Judge, person: Person) -> bool:
    """A judge is sent every team's cases, so one admin cannot both choose its address and start that."""
    return judge.proposed_by_id == person.pk and not is_only_admin(person)


def switch_on(*, agent_id: UUID, seen: str, by: Person, now: datetime) -> Judge:
    """Start sending the agent's proposals to its judge. The other admins are told where they go."""
    require(by, ADMINS)
    with transaction.atomic():
        judge = _lock_judge(agent_id)
        _require_seen(judge, seen)
        if needs_second_admin(judge, by):
            raise NotAllowed("You wrote this judge, so another admin must switch it on.")
        check_destination(judge.model, judge.url, judge.api_key_variable)
        if not judge.is_on:
            judge.is_on = True
            judge.proposed_by = None
            judge.fault = ""
            judge.resting_until = None
            judge.save(update_fields=["is_on", "proposed_by", "fault", "resting_until"])
            _record(judge, f"Switched on {judge}", "judge_on", by, now)
            text = f"{by} switched on {judge}. The agent’s proposals are now sent to {judge.url}."
            announce(Event.CONTROL_CHANGED, text, about=judge.get_absolute_url(), people=admins_besides(by.pk), now=now)
    return judge


def switch_off(*, agent_id: UUID, by: Person, now: datetime) -> Judge:
    """Send nothing more, and let no more scores act. Reviews that have been tightened stay so."""
    require(by, ADMINS)
    with transaction.atomic():
        judge = _lock_judge(agent_id)
        if judge.is_on:
            judge.is_on = False
            judge.save(update_fields=["is_on"])
            _record(judge, f"Switched off {judge}", "judge_off", by, now)
            announce(Event.CONTROL_CHANGED, f"{by} switched off {judge}.", about=judge.get_absolute_url(), now=now)
    return judge


def _lock_judge(agent_id: UUID) -> Judge:
    rows = Judge.objects.filter(agent=lock_agent(agent_id), is_current=True)
    if judge := rows.select_for_update(no_key=True).first():
        return judge
    raise Conflict("This agent has no judge yet. Write its rubric first.")


def _require_seen(judge: Judge | None, seen: str) -> None:
    if seen != fingerprint_of(judge):
        raise Conflict("Someone has changed the judge since you opened this page. Look at it again first.")


def _record(judge: Judge, summary: str, change: str, by: Person, now: datetime) -> None:
    details = {"change": change, "judge": describe_judge(judge)}
    append(ReceiptKind.AGENT, summary, details, by=by, at=now, agent_id=judge.agent_id)
