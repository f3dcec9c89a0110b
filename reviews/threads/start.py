"""Starting a thread, and giving one further input."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db import IntegrityError, transaction

from ..core import background
from ..core.access import get_visible, require, threads_for
from ..core.inputs import check_configurable, check_context, check_input
from ..core.locks import lock_thread
from ..core.responsibility import require_own_agent
from ..domain.errors import Conflict, Invalid, NotAllowed
from ..domain.roles import INTERVENERS, SERVICES, Role
from ..domain.values import Json, JsonObject, digest, require_exact
from ..domain.words import listed
from ..erasure.customers import subject_in
from ..erasure.wipe import spent_key
from ..models import (
    Agent,
    CanaryThread,
    PauseStatus,
    Person,
    Precedence,
    Run,
    RunKind,
    RunStatus,
    Thread,
    ThreadStatus,
    Trouble,
)
from ..releases.choosing import VersionChooser
from ..releases.retire import require_not_retired
from ..runtime.agents import runtime_for
from ..runtime.external import cannot_run
from .pauses import supersede_undelivered

NEW_INPUT = "New input arrived on the thread, so the agent will think again."


@dataclass(frozen=True, kw_only=True)
class ThreadRequest:
    input: Json
    subject: str = ""
    requested_by: Person | None = None
    idempotency_key: str = ""
    reference: str = ""
    context: JsonObject | None = None
    configurable: JsonObject = field(default_factory=dict)
    is_streamed: bool = False

    @property
    def options(self) -> JsonObject:
        """Those of the reference, the context and `configurable` that were given."""
        given = {"reference": self.reference, "context": self.context, "configurable": self.configurable}
        return {name: value for name, value in given.items() if value}

    def check(self, agent: Agent) -> None:
        check_input(self.input, schema=agent.input_schema, fields=agent.input_fields)
        check_context(self.context, schema=agent.context_schema)
        check_configurable(self.configurable)
        for name, text in (("subject", self.subject), ("reference", self.reference)):
            require_exact(text, field=name)
            if len(text) > 200:
                raise Invalid.at(name, f"The {name} is longer than 200 characters.")

    def as_line(self) -> str:
        about = {"subject": self.subject, "requested_by": self.requested_by and self.requested_by.username}
        line = {"input": self.input} | {key: value for key, value in about.items() if value} | self.options
        return json.dumps(line, ensure_ascii=False, sort_keys=True)


def require_in_scope(name: str, by: Person) -> None:
    if by.only_agents and name not in by.only_agents:
        raise NotAllowed(f"This token is limited to {listed(sorted(by.only_agents), 'and')}.")


def require_available(agent: Agent, version: str = "") -> None:
    """Refuse unless the version can run: the stable one, if none is named."""
    if agent.is_external:
        raise cannot_run(agent)
    if not agent.build_of(version or agent.stable_version).is_available:
        remedy = runtime_for(agent).how_to_make_available
        raise Conflict(f"The agent “{agent.name}” is not available. {remedy}.")


def start(*, agent: Agent, request: ThreadRequest, by: Person | None, now: datetime) -> tuple[Thread, bool]:
    """Start a thread, and return it with whether this call made it. `by` is None for a command run on the machine."""
    if by:
        require(by, SERVICES)
        require_in_scope(agent.name, by)
    return _start(agent, request, by, now)


def start_by_hand(*, agent: Agent, request: ThreadRequest, by: Person, now: datetime) -> tuple[Thread, bool]:
    """Start a thread for a manager or an admin. They are its requester, and so cannot decide its reviews."""
    require(by, INTERVENERS)
    if by.role == Role.MANAGER:
        require_own_agent(by, agent, to="start its threads")
    return _start(agent, replace(request, requested_by=by), by, now)


def _start(agent: Agent, request: ThreadRequest, by: Person | None, now: datetime) -> tuple[Thread, bool]:
    request.check(agent)
    if earlier := earlier_thread(agent, request, by=by):
        return earlier, False
    require_available(agent)
    thread = unsaved_thread(agent, request, by=by, now=now)
    canary_entries = VersionChooser(agent).choose(thread, request.input)
    try:
        with transaction.atomic():
            thread.save(force_insert=True)
            Run.objects.create(thread=thread, input=request.input, created_at=now)
            CanaryThread.objects.bulk_create(canary_entries)
            background.announce_work(thread)
    except IntegrityError:
        if earlier := earlier_thread(agent, request, by=by):  # The same request, at the same moment.
            return earlier, False
        raise
    return thread, True


def unsaved_thread(agent: Agent, request: ThreadRequest, *, by: Person | None, now: datetime) -> Thread:
    """The thread for a request that has been checked. The caller chooses its version, and saves it with a run."""
    assert agent.policy is not None
    thread = Thread(
        agent=agent,
        team_id=agent.policy.team_id,
        subject=request.subject or subject_in(request.input),
        started_by=by,
        requested_by=request.requested_by,
        idempotency_key=_scoped(request.idempotency_key, by),
        reference=request.reference,
        context=request.context,
        configurable=request.configurable,
        is_streamed=request.is_streamed,
        precedence=Precedence.SINGLE,
        wake_at=now,
        created_at=now,
        updated_at=now,
    )
    thread.graph_thread_id = str(thread.pk)
    thread.request_digest = _digest(thread, agent, request)
    return thread


def earlier_thread(agent: Agent, request: ThreadRequest, *, by: Person | None) -> Thread | None:
    """The thread that this very request has started before, if any."""
    if not request.idempotency_key:
        return None
    earlier = threads_by_key([request.idempotency_key], by=by).get(request.idempotency_key)
    if earlier:
        require_same_request(earlier, agent, request)
    return earlier


def threads_by_key(keys: Iterable[str], *, by: Person | None) -> dict[str, Thread]:
    """The threads that this caller has started under any of these idempotency keys."""
    given = {}
    for key in keys:
        stored = _scoped(key, by)
        given[stored] = key
        given[spent_key(stored)] = key
    found = Thread.objects.exclude(idempotency_key="").filter(idempotency_key__in=given).defer("values")
    return {given[thread.idempotency_key]: thread for thread in found}


def require_same_request(earlier: Thread, agent: Agent, request: ThreadRequest) -> None:
    if earlier.erased_at and earlier.agent_id == agent.pk:
        return  # Its digest is gone. It has been carried out, and must not be again.
    if earlier.request_digest != _digest(earlier, agent, request):
        raise Conflict("This idempotency key was used for a different request. Use a new key.")


def _scoped(key: str, by: Person | None) -> str:
    """Make an idempotency key the caller's own, so that it never matches another caller's."""
    return digest([str(by.pk) if by else None, key]) if key else ""


def _digest(thread: Thread, agent: Agent, request: ThreadRequest) -> str:
    requester = request.requested_by
    parts = [agent.name, request.input, request.subject, str(requester.pk) if requester else None]
    return thread.digest([*parts, request.options] if request.options else parts)


def add_input(*, thread_id: UUID, value: Json, by: Person, now: datetime) -> Thread:
    """Send a further message. It voids whatever the thread was waiting for, so its reviews go at once."""
    require(by, SERVICES)
    thread = get_visible(threads_for(by), thread_id)
    build = thread.build
    # The thread's state already has whatever a first input must give.
    schema = {key: item for key, item in build.input_schema.items() if key != "required"}
    check_input(value, schema=schema, fields=build.input_fields)
    require_available(thread.agent, thread.version)
    with transaction.atomic():
        thread = lock_thread(thread_id)
        if thread.pruned_at:
            raise Conflict("This thread’s checkpoints have been deleted, so it cannot go on. Start a new one.")
        if thread.status == ThreadStatus.CANCELLED or thread.cancelling:
            raise Conflict("This thread was cancelled. Start a new one.")
        if thread.status == ThreadStatus.FAILED:
            raise Conflict("This thread has failed. A manager must retry it first, or you can start a new one.")
        if thread.pauses.filter(status=PauseStatus.DELIVERING).exists():
            raise Conflict("A decision is being delivered to this thread. Send the input again once that is done.")
        is_recovering = thread.runs.filter(status__in=[RunStatus.QUEUED, RunStatus.BEGUN]).exclude(kind=RunKind.INPUT)
        if thread.outcome_unknown or is_recovering.exists():
            raise Conflict("The outcome of an action on this thread is unknown. Send the input once it is settled.")
        supersede_undelivered(thread, NEW_INPUT, now=now, by=by)
        require_not_retired(thread)
        Run.objects.create(thread=thread, input=value, created_at=now)
        if thread.status != ThreadStatus.RUNNING:
            thread.status = ThreadStatus.QUEUED
        thread.refusals = 0
        if thread.trouble in (Trouble.STALE, Trouble.PARKED):
            thread.trouble = thread.cause = ""
        background.wake(thread, Precedence.SINGLE, now=now)
    return thread
