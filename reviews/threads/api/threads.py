"""Routes for threads."""

from uuid import UUID

from django.http import StreamingHttpResponse
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from structlog.contextvars import bind_contextvars

from ...api.base import AnyJSON, AnyObject, DownloadEndpoint, Endpoint, Paging, Serializer, Text, documented, list_of
from ...core.access import get_visible, require, threads_for
from ...core.lookups import find_agent, find_person
from ...core.paging import page_of
from ...domain.errors import Invalid
from ...domain.messages import as_message
from ...domain.roles import SERVICES, Role
from ...domain.values import Json, JsonObject
from ...models import Person, Thread, ThreadStatus
from ...releases.hiding import state_for
from .. import events, start, waiting
from ..cancel import CANCELLERS, cancel

_READERS = frozenset({Role.SERVICE, Role.MANAGER, Role.AUDITOR})


class NewInput(Serializer):
    input = AnyJSON()


class NewThread(NewInput):
    agent = Text()
    subject = Text(required=False, allow_blank=True, allow_null=True, max_length=200)
    requested_by = Text(required=False, allow_null=True, help_text="An account’s name. They cannot decide its reviews.")
    reference = Text(required=False, allow_blank=True, allow_null=True, max_length=200, help_text="Your own id for it.")
    context = AnyObject(required=False, allow_null=True, help_text="LangGraph’s `context`, for every run.")  # type: ignore[assignment]
    configurable = AnyObject(required=False, allow_null=True, help_text="Added to the config of every run.")


class Finding(Paging):
    reference = serializers.CharField(max_length=200, trim_whitespace=False)


class Waiting(Serializer):
    wait = serializers.FloatField(
        min_value=0, max_value=waiting.LONGEST_WAIT, default=0, help_text="Seconds to wait for it to come to rest."
    )


class Cancelling(Serializer):
    message = Text(required=False, allow_blank=True, allow_null=True)


class ThreadReply(Serializer):
    id = serializers.UUIDField()
    agent = serializers.CharField()
    status = serializers.ChoiceField([status.value for status in ThreadStatus])
    subject = serializers.CharField()
    reference = serializers.CharField()
    is_cancelling = serializers.BooleanField(help_text="Whether it is being cancelled, and its code may still run.")
    cause = serializers.CharField(help_text="Why it failed, is delayed or was cancelled.")
    values = AnyJSON(help_text="The state when the thread last came to rest.")


class ThreadEvent(Serializer):
    id = serializers.CharField(required=False)
    event = serializers.ChoiceField(["status", "step", "token"])
    data = serializers.CharField(help_text="A JSON object.")  # type: ignore[assignment]


def _reply(thread: Thread, viewer: Person, status: int = 200) -> Response:
    return Response(_as_json(thread, viewer), status=status)


def _as_json(thread: Thread, viewer: Person) -> JsonObject:
    return {
        "id": thread.pk,
        "agent": thread.agent.name,
        "status": thread.status,
        "subject": thread.subject,
        "reference": thread.reference,
        "is_cancelling": bool(thread.cancelling),
        "cause": thread.cause,
        "values": _with_plain_messages({} if thread.values is None else state_for(viewer, thread.agent, thread.values)),
    }


def _with_plain_messages(values: Json) -> Json:
    if isinstance(values, dict) and isinstance(values.get("messages"), list):
        return values | {"messages": [as_message(item) for item in values["messages"]]}
    return values


class Threads(Endpoint):
    roles = _READERS

    @documented(
        "Find threads by your own reference, newest first",
        {200: list_of(ThreadReply)},
        parameters=[Finding],
        operation_id="threads_list",
    )
    def get(self, request: Request) -> Response:
        query = self.query(Finding)
        rows = threads_for(self.person).filter(reference=query["reference"]).select_related("agent")
        found = page_of(
            rows, ("created_at", "id"), cursor=query.get("cursor", ""), descending=True, size=query["limit"]
        )
        return self.listing([_as_json(thread, self.person) for thread in found.rows], found.next_cursor)

    @documented(
        "Start a thread",
        {202: ThreadReply},
        request=NewThread,
        parameters=[
            OpenApiParameter("Idempotency-Key", location="header", description="A repeat returns the same thread.")
        ],
    )
    def post(self, request: Request) -> Response:
        require(self.person, SERVICES)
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
            reference=body.get("reference") or "",
            context=body.get("context"),
            configurable=body.get("configurable") or {},
        )
        thread, _ = start.start(agent=find_agent(body["agent"]), request=asked, by=self.person, now=timezone.now())
        bind_contextvars(thread_id=str(thread.pk))
        return _reply(thread, self.person, 202)


class ThreadInput(Endpoint):
    roles = SERVICES

    @documented("Send a further message, withdrawing undelivered reviews", {202: ThreadReply}, request=NewInput)
    def post(self, request: Request, id: UUID) -> Response:
        value = self.body(NewInput)["input"]
        return _reply(start.add_input(thread_id=id, value=value, by=self.person, now=timezone.now()), self.person, 202)


class ThreadDetail(Endpoint):
    roles = _READERS

    @documented("Read a thread", {200: ThreadReply}, parameters=[Waiting])
    def get(self, request: Request, id: UUID) -> Response:
        seconds = self.query(Waiting)["wait"] if "wait" in request.query_params else 0
        thread = get_visible(threads_for(self.person), id)
        if seconds > 0 and not thread.is_at_rest:
            waiting.wait_until_at_rest(id, seconds)
            thread = get_visible(threads_for(self.person), id)
        return _reply(thread, self.person)


class ThreadEvents(DownloadEndpoint):
    roles = SERVICES

    @documented(
        "Follow a thread’s tokens, steps and changes of status",
        {(200, "text/event-stream"): ThreadEvent},
        parameters=[
            OpenApiParameter("Last-Event-ID", int, location="header", description="To go on after this event.")
        ],
    )
    def get(self, request: Request, id: UUID) -> StreamingHttpResponse:
        thread = get_visible(threads_for(self.person).defer("values"), id)
        after = request.headers.get("Last-Event-ID", "")
        if after and not (after.isascii() and after.isdecimal() and len(after) < 19):
            raise Invalid("Last-Event-ID must be the id of an event.")
        waiting.require_room()
        events.ask_for_tokens(thread)
        stream = events.stream(id, after=int(after) if after else None)
        return StreamingHttpResponse(stream, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


class CancelThread(Endpoint):
    roles = CANCELLERS

    @documented("Cancel a thread. It says so once its code has stopped", {202: ThreadReply}, request=Cancelling)
    def post(self, request: Request, id: UUID) -> Response:
        message = self.body(Cancelling).get("message") or ""
        return _reply(cancel(thread_id=id, message=message, by=self.person, now=timezone.now()), self.person, 202)
