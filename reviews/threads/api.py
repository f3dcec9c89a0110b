"""Routes for threads."""

from uuid import UUID

from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from structlog.contextvars import bind_contextvars

from ..api.base import AnyJSON, Endpoint, Serializer, Text, documented
from ..core.access import get_visible, threads_for
from ..core.lookups import find_agent, find_person
from ..domain.errors import Invalid
from ..domain.roles import SERVICES, Role
from ..domain.snapshots import as_message
from ..domain.values import Json, JsonObject
from ..models import Thread, ThreadStatus
from . import start


class NewInput(Serializer):
    input = AnyJSON()


class NewThread(NewInput):
    agent = Text()
    subject = Text(required=False, allow_blank=True, allow_null=True, max_length=200)
    requested_by = Text(required=False, allow_null=True, help_text="An account’s name. They cannot decide its reviews.")


class ThreadReply(Serializer):
    id = serializers.UUIDField()
    agent = serializers.CharField()
    status = serializers.ChoiceField([status.value for status in ThreadStatus])
    subject = serializers.CharField()
    cause = serializers.CharField(help_text="Why it failed, is delayed or was cancelled.")
    values = AnyJSON(help_text="The state when the thread last came to rest.")


def _reply(thread: Thread, status: int = 200) -> Response:
    body: JsonObject = {
        "id": thread.pk,
        "agent": thread.agent.name,
        "status": thread.status,
        "subject": thread.subject,
        "cause": thread.cause,
        "values": _with_plain_messages({} if thread.values is None else thread.values),
    }
    return Response(body, status=status)


def _with_plain_messages(values: Json) -> Json:
    if isinstance(values, dict) and isinstance(values.get("messages"), list):
        return values | {"messages": [as_message(item) for item in values["messages"]]}
    return values


class Threads(Endpoint):
    roles = SERVICES

    @documented(
        "Start a thread",
        {202: ThreadReply},
        request=NewThread,
        parameters=[
            OpenApiParameter("Idempotency-Key", location="header", description="A repeat returns the same thread.")
        ],
    )
    def post(self, request: Request) -> Response:
        body = self.body(NewThread)
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > 255:
            raise Invalid("The Idempotency-Key is longer than 255 characters.")
        start.require_in_scope(body["agent"], self.person)  # Before a wrong name is answered with all the right ones.
        requester = body.get("requested_by")
        asked = start.ThreadRequest(
            input=body["input"],
            subject=body.get("subject") or "",
            requested_by=find_person(requester, field="requested_by") if requester else None,
            idempotency_key=key,
        )
        thread, _ = start.start(agent=find_agent(body["agent"]), request=asked, by=self.person, now=timezone.now())
        bind_contextvars(thread_id=str(thread.pk))
        return _reply(thread, 202)


class ThreadInput(Endpoint):
    roles = SERVICES

    @documented("Send a further message, withdrawing undelivered reviews", {202: ThreadReply}, request=NewInput)
    def post(self, request: Request, id: UUID) -> Response:
        value = self.body(NewInput)["input"]
        return _reply(start.add_input(thread_id=id, value=value, by=self.person, now=timezone.now()), 202)


class ThreadDetail(Endpoint):
    roles = frozenset({Role.SERVICE, Role.MANAGER, Role.AUDITOR})

    @documented("Read a thread", {200: ThreadReply})
    def get(self, request: Request, id: UUID) -> Response:
        return _reply(get_visible(threads_for(self.person), id))
