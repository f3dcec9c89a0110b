"""Storing a request as a thread with a pause."""

from dataclasses import dataclass
from datetime import datetime

from django.db import IntegrityError, transaction

from ...core.access import require
from ...domain.errors import Conflict, Invalid
from ...domain.requests import Question
from ...domain.roles import SERVICES
from ...domain.values import digest, require_exact
from ...erasure.customers import subject_in
from ...erasure.wipe import spent_key
from ...models import Agent, AgentRequest, Person, Thread, ThreadStatus
from ..intake import store_state


@dataclass(frozen=True, kw_only=True)
class NewRequest:
    key: str
    question: Question
    subject: str = ""
    requested_by: Person | None = None
    reference: str = ""
    resumes: str = ""

    def check(self) -> None:
        if self.question.payload is None:
            raise Invalid.at("payload", "“payload” cannot be null.")
        for name, value in self.question.as_written().items():
            require_exact(value, field=name)
        for name in ("key", "subject", "reference", "resumes"):
            require_exact(getattr(self, name), field=name)


def ask(*, agent: Agent, asked: NewRequest, by: Person, now: datetime) -> tuple[AgentRequest, bool]:
    """Store a checked request for the service's external agent. Returns it, with whether this call made it."""
    require(by, SERVICES)
    if earlier := _earlier_request(agent, asked, by):
        return earlier, False
    try:
        with transaction.atomic():
            return _store(agent, asked, by, now), True
    except IntegrityError:
        if earlier := _earlier_request(agent, asked, by):  # The same request, at the same moment.
            return earlier, False
        raise


def _store(agent: Agent, asked: NewRequest, by: Person, now: datetime) -> AgentRequest:
    assert agent.policy is not None
    thread = Thread(
        agent=agent,
        team_id=agent.policy.team_id,
        status=ThreadStatus.WAITING,
        subject=asked.subject or subject_in(asked.question.payload),
        started_by=by,
        requested_by=asked.requested_by,
        idempotency_key=_scoped_key(asked, by),
        reference=asked.reference,
        refusals=_refusals_so_far(agent, asked.resumes),
        created_at=now,
        updated_at=now,
    )
    thread.graph_thread_id = str(thread.pk)
    thread.request_digest = _digest(thread, agent, asked)
    thread.save(force_insert=True)
    request = AgentRequest.objects.create(
        thread=thread, agent=agent, key=asked.key, resumes=asked.resumes, created_at=now
    )
    store_state(thread, asked.question.state(agent.name), (), now=now)
    thread.save()
    return request


def _refusals_so_far(agent: Agent, resumes: str) -> int:
    """How often in a row the caller's own thread has been refused automatically, so that a loop is parked."""
    if not resumes:
        return 0
    taken = AgentRequest.objects.filter(agent=agent, resumes=resumes, taken_at__isnull=False)
    return taken.order_by("-created_at").values_list("thread__refusals", flat=True).first() or 0


def _earlier_request(agent: Agent, asked: NewRequest, by: Person) -> AgentRequest | None:
    key = _scoped_key(asked, by)
    threads = Thread.objects.exclude(idempotency_key="").filter(idempotency_key__in=[key, spent_key(key)])
    earlier = threads.select_related("request").defer("values").first()
    if earlier is None:
        return None
    is_erased = earlier.erased_at and earlier.agent_id == agent.pk  # Its digest is gone, but its key stays spent.
    if not is_erased and earlier.request_digest != _digest(earlier, agent, asked):
        raise Conflict("This key was used for a different request. Use a new key.")
    return earlier.request


def _scoped_key(asked: NewRequest, by: Person) -> str:
    """Make the key the service's own, and keep it apart from those of the threads that it starts."""
    return digest([str(by.pk), "request", asked.key])


def _digest(thread: Thread, agent: Agent, asked: NewRequest) -> str:
    """What a repeat must share. Messages are left out, since they may have grown by the time of a retry."""
    requester = str(asked.requested_by.pk) if asked.requested_by else None
    question = asked.question
    return thread.digest([agent.name, question.payload, question.response_schema, requester, asked.resumes])
