"""Notifying the teams' managers or, where there are none, the admins, who can appoint one."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from ..core.responsibility import admins_besides, managers_in, team_names, teams_of_thread
from ..models import Thread
from .events import Event
from .notify import announce, notify_and_email


def call_managers(
    event: Event, text: str, *, team_ids: Collection[UUID], about: Thread | str, part: str = "", now: datetime
) -> None:
    managers = managers_in(team_ids)
    announce(event, text, about=about, part=part, people=managers, team_ids=team_ids, now=now)
    if not managers:
        call_admins(event, text, team_ids=team_ids, to="look into it", now=now)


def call_admins(event: Event, text: str, *, team_ids: Collection[UUID], to: str, now: datetime) -> None:
    """Tell the admins that these teams need a manager. `to` says what for, such as "settle it"."""
    text += f" {team_names(team_ids)} has no manager at work who may {to}."
    notify_and_email(admins_besides(), event, text, path="/admin/reviews/person/", now=now)


def announce_trouble(thread: Thread, text: str, *, now: datetime) -> None:
    call_managers(Event.THREAD_FAILED, text, team_ids=teams_of_thread(thread), about=thread, now=now)
