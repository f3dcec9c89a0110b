"""Requests: what an external agent asks. Each is a thread with one question, whose answer the agent comes to take."""

from enum import StrEnum
from uuid import uuid4

from django.db import models

from ..domain.content import Classified
from .agent import Agent
from .thread import Thread


class RequestStatus(StrEnum):
    WAITING = "waiting"
    DECIDED = "decided"
    TAKEN = "taken"
    WITHDRAWN = "withdrawn"


class AgentRequest(models.Model):
    """What a request has beyond its thread, whose `values` hold the payload. The thread's lock covers this row."""

    classified = Classified(content=("key", "resumes"), not_content=("attempt",), belongs_to="thread")

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    thread = models.OneToOneField(Thread, models.PROTECT, related_name="request")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="+", db_index=False)
    key = models.CharField(max_length=255, blank=True)
    resumes = models.CharField(max_length=200, blank=True)
    """The caller's id for the thread of its own that the answer will resume, if there is one."""
    attempt = models.CharField(max_length=64, blank=True)
    """A digest of the one attempt that has taken the answer."""
    taken_at = models.DateTimeField(null=True)
    """When the answer was last taken. It stays if a manager lets another attempt have it."""
    is_under_way = models.BooleanField(default=False)
    """Whether the attempt that took the answer has yet to report."""
    is_open = models.BooleanField(default=True)
    """False once its thread has ended."""
    due_at = models.DateTimeField(null=True)
    """When it will need attention, unless its agent takes the answer or reports first."""
    created_at = models.DateTimeField()

    class Meta:
        verbose_name = "request"
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "resumes"],
                condition=models.Q(is_under_way=True) & ~models.Q(resumes=""),
                name="one_resume_at_a_time",
            )
        ]
        indexes = [
            models.Index(fields=["agent", "created_at", "id"], condition=models.Q(is_open=True), name="request_open"),
            models.Index(fields=["resumes", "created_at"], condition=~models.Q(resumes=""), name="request_resumes"),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="request_due"),
        ]
