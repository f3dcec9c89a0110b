"""Giving a version more threads: starting a canary, each step up, and making it stable. Each takes two admins."""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from ..controls.alarms import drop_promotion
from ..core.access import get_visible, require
from ..core.locks import lock_agent, lock_controls
from ..core.messages import check_message
from ..core.receipts import append
from ..core.responsibility import admins_besides
from ..domain.errors import Conflict, NotAllowed
from ..domain.roles import ADMINS
from ..domain.values import JsonObject
from ..models import STEPS, Agent, Canary, CanaryStatus, Person, ReceiptKind, ReleaseRequest, Stage, Version
from ..models.agent import BUILD_FIELDS
from ..notifications.events import Event
from ..notifications.notify import announce
from .comparison import evidence_of
from .roll_back import drop_request, end_canary
from .watch import roll_back_if_worse

STABLE = None
"""In place of a percentage: the step that makes a version the stable one."""


def next_steps(agent: Agent, version: Version) -> list[int | None]:
    """The steps that admins may now take with this version."""
    if version.name == agent.stable_version or version.retired_at or not version.is_available:
        return []
    canary = agent.canary
    if canary and canary.candidate_id != version.pk:
        return []
    if not agent.is_available:  # There is nothing to compare it with, and no thread can start.
        return [STABLE]
    if canary:
        return [next((percent for percent in STEPS if percent > canary.percent), STABLE)]
    return [STEPS[0], STABLE] if version.has_been_stable else [STEPS[0]]


def _require_step(agent: Agent, version: Version, percent: int | None) -> None:
    if version.retired_at:
        raise Conflict(f"Version {version.name} of {agent} has been retired. Deploy it under a new name.")
    if not version.is_available:
        raise Conflict(f"Version {version.name} of {agent} is not deployed just now, so it can be given no threads.")
    if agent.canary and agent.canary.candidate_id != version.pk:
        raise Conflict(f"{agent} already has a candidate, {agent.canary.candidate}. Release it or roll it back first.")
    if percent not in next_steps(agent, version):
        raise Conflict(f"That is not the next step for {version} of {agent}. Look at where it stands now.")


def request_step(*, version_id: UUID, percent: int | None, message: str, by: Person, now: datetime) -> ReleaseRequest:
    require(by, ADMINS)
    check_message(message, required=True)
    with transaction.atomic():
        agent = lock_agent(get_visible(Version.objects.all(), version_id).agent_id)
        version = agent.versions.get(pk=version_id)
        _require_step(agent, version, percent)
        if ReleaseRequest.objects.filter(agent=agent).exists():
            raise Conflict(f"A step for {agent} is already waiting. Confirm or withdraw that one.")
        request = ReleaseRequest.objects.create(
            agent=agent, version=version, percent=percent, message=message, requested_by=by, requested_at=now
        )
        details = {"change": "release_requested"} | _described(request)
        append(ReceiptKind.CONTROL, f"Asked to {request.wish}", details, by=by, at=now, agent_id=agent.pk)
        text = f"{by} asks for a second admin to {request.wish}."
        announce(Event.CONTROL_CHANGED, text, about=agent.releases_url, people=admins_besides(by.pk), now=now)
    return request


def _described(request: ReleaseRequest) -> JsonObject:
    return {
        "version": request.version.name,
        "percent": request.percent,
        "requested_by": request.requested_by.username,
        "message": request.message,
    }


def _pop_request(request_id: UUID, now: datetime) -> tuple[ReleaseRequest, Agent]:
    waiting = ReleaseRequest.objects.filter(pk=request_id)
    request = waiting.first()
    agent = lock_agent(request.agent_id) if request else None
    if not (request and agent and waiting.exists()):
        raise Conflict("That request is no longer waiting.")
    drop_request(agent, now=now)
    return request, agent


def withdraw_step(*, request_id: UUID, by: Person, now: datetime) -> None:
    require(by, ADMINS)
    with transaction.atomic():
        request, agent = _pop_request(request_id, now)
        details = {"change": "release_withdrawn"} | _described(request)
        summary = f"Withdrew the request to {request.wish}"
        append(ReceiptKind.CONTROL, summary, details, by=by, at=now, agent_id=agent.pk)


def confirm_step(*, request_id: UUID, by: Person, now: datetime) -> str:
    """Take the step, and say what has changed."""
    require(by, ADMINS)
    canary = Canary.objects.filter(status=CanaryStatus.RUNNING, agent__release_request=request_id).first()
    if canary and roll_back_if_worse(canary, now=now):
        raise Conflict("The candidate has just been rolled back, since it is clearly worse than the stable version.")
    with transaction.atomic():
        lock_controls(to_change=True)
        request, agent = _pop_request(request_id, now)
        if request.requested_by_id == by.pk:
            raise NotAllowed("You asked for this step, so another admin must confirm it.")
        version = request.version
        _require_step(agent, version, request.percent)
        details = _described(request) | {"stable": agent.stable_version}
        if agent.canary:
            details["evidence"] = evidence_of(agent.canary)
        if request.percent is STABLE:
            summary = f"Version {version.name} of {agent} is now the stable one"
            append(ReceiptKind.CONTROL, summary, details | {"change": "released"}, by=by, at=now, agent_id=agent.pk)
            _make_stable(agent, version, by, now)
        else:
            summary = f"Version {version.name} of {agent} now gets {request.percent}% of new threads"
            append(ReceiptKind.CONTROL, summary, details | {"change": "canary"}, by=by, at=now, agent_id=agent.pk)
            _set_percent(agent, version, request.percent, now)
        announce(Event.CONTROL_CHANGED, f"{summary}.", about=agent.releases_url, now=now)
    return f"{summary}."


def _set_percent(agent: Agent, version: Version, percent: int, now: datetime) -> None:
    if agent.canary:
        agent.canary.percent = percent
        agent.canary.save(update_fields=["percent"])
        return
    stable = agent.versions.get(name=agent.stable_version)
    agent.canary = Canary.objects.create(agent=agent, stable=stable, candidate=version, percent=percent, started_at=now)
    agent.save(update_fields=["canary"])


def _make_stable(agent: Agent, version: Version, by: Person, now: datetime) -> None:
    if agent.canary:
        agent.canary.ended_by = by
        end_canary(agent, agent.canary, CanaryStatus.RELEASED, now=now)
    version.has_been_stable = True
    version.save(update_fields=["has_been_stable"])
    copied = [name for name in (*BUILD_FIELDS, "is_available") if agent.is_hosted or name != "declared"]
    for name in copied:
        setattr(agent, name, getattr(version, name))
    agent.stable_version = version.name
    agent.save(update_fields=["stable_version", *copied])
    _withdraw_trust(agent, by, now)


def _withdraw_trust(agent: Agent, by: Person, now: datetime) -> None:
    """The bounded stage was earned by another version, and so was any promotion that waits."""
    drop_promotion(agent, now=now)
    if agent.stage != Stage.BOUNDED:
        return
    agent.stage = Stage.ASSISTED
    agent.stage_since = now
    agent.save(update_fields=["stage", "stage_since"])
    cause = "It has a new stable version."
    details = {"change": "stage", "from": Stage.BOUNDED, "to": Stage.ASSISTED, "cause": cause}
    append(ReceiptKind.CONTROL, f"{agent} dropped to assisted", details, by=by, at=now, agent_id=agent.pk)
