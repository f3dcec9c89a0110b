"""Registering an external agent: at its service's first request, or when an admin connects it."""

import re
from datetime import datetime

from django.db import transaction

from ..accounts.people import issue_token, save_account
from ..core.access import get_or_none, require, require_admin
from ..core.locks import AdvisoryLock, take_advisory_lock
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import SERVICES, Role
from ..domain.values import storable
from ..domain.words import label
from ..models import Agent, AgentRequest, Person
from ..threads.requests.ask import NewRequest, ask
from ..threads.start import require_in_scope
from .register import register_agent

MOST_AGENTS = 100
"""For one service. More would most likely be a mistake, such as a run's id in the name."""
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


def check_agent_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise Invalid.at("agent", "An agent’s name has up to 100 letters, digits, dots, hyphens and underscores.")


def send_request(*, agent_name: str, asked: NewRequest, by: Person, now: datetime) -> tuple[AgentRequest, bool]:
    """Store a service's request, registering its agent if that is new. Returns it, with whether it is new."""
    require(by, SERVICES)
    require_in_scope(agent_name, by)
    asked.check()
    with transaction.atomic():
        agent = _named(agent_name) or _register(agent_name, service=by, by=by, now=now)
        _require_external(agent)
        if agent.service_id != by.pk and not by.granted_agents.filter(pk=agent.pk).exists():
            raise NotAllowed(f"“{agent.name}” is another service’s agent. Use another name, or have an admin grant it.")
        return ask(agent=agent, asked=asked, by=by, now=now)


def connect_external(*, name: str, by: Person, now: datetime) -> str:
    """Make an external agent and its service's account, unless they exist. Returns a new token for that agent alone."""
    require_admin(by)
    check_agent_name(name)
    with transaction.atomic():
        agent = _named(name) or _register(name, service=_new_service(name, by, now), by=by, now=now)
        _require_external(agent)
        assert agent.service is not None
        return issue_token(person=agent.service, agents=[agent], by=by, now=now)


def _named(name: str) -> Agent | None:
    return get_or_none(Agent.objects.select_related("policy").filter(name=storable(name)))


def _require_external(agent: Agent) -> None:
    if not agent.is_external:
        raise Conflict(f"“{agent.name}” is an agent whose threads Merehaven starts or polls. Use another name.")


def _new_service(agent_name: str, by: Person, now: datetime) -> Person:
    name = f"{agent_name}-service"
    if Person.objects.filter(username__iexact=name).exists():
        raise Invalid.at("agent", f"Its service would be called “{name}”, and an account has that name.")
    return save_account(Person(username=name, role=Role.SERVICE), teams=[], by=by, now=now)


def _register(name: str, *, service: Person, by: Person, now: datetime) -> Agent:
    check_agent_name(name)
    take_advisory_lock(AdvisoryLock.REGISTERING)
    if registered_meanwhile := _named(name):
        return registered_meanwhile
    if Agent.objects.filter(title__iexact=label(name)).exists():
        raise Conflict(f"Reviewers could not tell “{name}” from the agent “{label(name)}”. Use another name.")
    if Agent.objects.filter(service=service).count() >= MOST_AGENTS:
        raise Conflict(f"A service can have {MOST_AGENTS} agents. Use one name for all of an agent’s requests.")
    return register_agent(name=name, service=service, by=by, now=now)
