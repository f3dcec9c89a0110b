"""Routes for external agents' requests."""

from typing import Any, get_args
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from structlog.contextvars import bind_contextvars

from ...api.base import AnyJSON, AnyObject, Endpoint, Paging, Serializer, Text, documented, list_of, parsed
from ...connections.external import send_request
from ...core.access import get_visible
from ...core.lookups import find_person
from ...core.paging import page_of
from ...dialects import BARE
from ...domain.files import with_files_from
from ...domain.proposals import DecisionType
from ...domain.reports import OutcomeStatus, Report
from ...domain.requests import Question
from ...domain.roles import SERVICES
from ...domain.values import JsonObject, to_json
from ...models import Decision, Hold, Pause, RequestStatus, Thread
from .. import waiting
from ..deliver import answer_of
from ..requests.ask import NewRequest
from ..requests.offer import answer_to
from ..requests.queries import requests_with_status
from ..requests.report import report
from ..requests.take import take, withdraw
from .threads import Cancelling, Waiting

_STATUSES = [status.value for status in RequestStatus]


def _optional_text(help_text: str) -> Text:
    return Text(required=False, allow_blank=True, allow_null=True, max_length=200, help_text=help_text)


class Asking(Serializer):
    agent = Text(help_text="A new name is registered as this service’s external agent.")
    key = Text(max_length=255, help_text="The same key and payload give the same request.")
    payload = AnyJSON(help_text="An interrupt’s value, in any dialect.")
    response_schema = AnyObject(required=False, allow_null=True)
    messages = serializers.ListField(child=AnyJSON(), required=False, allow_null=True)
    subject = _optional_text("The customer’s id.")
    requested_by = _optional_text("An account’s name. They cannot decide its reviews.")
    reference = _optional_text("Your own id for it.")
    resumes = _optional_text("Your id for the thread that the answer resumes. Its answers are taken one at a time.")
    origin = AnyObject(required=False, allow_null=True, help_text="What the LangGraph adapter knows of the node.")


class OpenRequests(Paging):
    agent = serializers.CharField(required=False, max_length=200)
    status = serializers.ChoiceField(_STATUSES, required=False)
    reference = serializers.CharField(required=False, max_length=200, trim_whitespace=False)
    resumes = serializers.CharField(required=False, max_length=200, trim_whitespace=False)


class Taking(Serializer):
    attempt = Text(max_length=255, help_text="Any text that no other attempt uses.")


class Reporting(Serializer):
    merehaven = serializers.ChoiceField([1], required=False)
    kind = serializers.ChoiceField(["effect", "outcome"])
    summary = Text()
    decision = Text(required=False, help_text="Its id. It can be left out if the request has only one.")
    action = AnyObject(required=False, allow_null=True, help_text="For an effect: `{name, args}`, as it was done.")
    attempt = Text(required=False, max_length=255, help_text="The one that took the answer.")
    idempotency_key = Text(required=False, allow_blank=True)
    status = serializers.ChoiceField(get_args(OutcomeStatus), required=False, allow_null=True)
    data = AnyObject(required=False)  # type: ignore[assignment]


class RequestReply(Serializer):
    id = serializers.UUIDField()
    thread = serializers.UUIDField()
    status = serializers.ChoiceField(_STATUSES)
    url = serializers.CharField(help_text="Its page, for a person who is signed in.")
    agent = serializers.CharField()
    key = serializers.CharField()
    reference = serializers.CharField()
    resumes = serializers.CharField()
    held_by = serializers.ChoiceField(["", *(hold.value for hold in Hold)], help_text="Why it cannot be taken yet.")
    cause = serializers.CharField(help_text="Why it was withdrawn, or needs attention.")


class TakenDecision(Serializer):
    id = serializers.UUIDField()
    type = serializers.ChoiceField([kind.value for kind in DecisionType])
    action = AnyObject(allow_null=True, help_text="What may now be done, with any edit applied.")
    message = serializers.CharField()


class TakenReply(Serializer):
    answer = AnyJSON(allow_null=True, help_text="The dialect’s resume value.")
    decisions = TakenDecision(many=True, help_text="The same in any dialect: one for each review, in order.")
    terms = AnyObject(help_text="What the LangGraph adapter holds the resumed run to.")


def _as_json(request: Any) -> JsonObject:
    return {
        "id": request.pk,
        "thread": request.thread_id,
        "status": request.status,
        "url": settings.MEREHAVEN_URL + request.thread.get_absolute_url(),
        "agent": request.agent.name,
        "key": request.key,
        "reference": request.thread.reference,
        "resumes": request.resumes,
        "held_by": request.thread.held_by,
        "cause": request.thread.cause,
    }


def _decision_as_json(decision: Decision, pause: Pause) -> JsonObject:
    given = answer_of(decision, pause).submission
    proposed = decision.review.snapshot.proposal.action
    action = None
    if proposed and given.type in (DecisionType.APPROVE, DecisionType.EDIT):
        args = proposed.args if given.args is None else given.args
        action = {"name": proposed.name, "args": with_files_from(pause.payload, args)}
    message = (
        given.response if given.type is DecisionType.RESPOND and isinstance(given.response, str) else given.message
    )
    return {"id": decision.pk, "type": given.type, "action": action, "message": message}


def _terms(pause: Pause, thread: Thread) -> JsonObject:
    declared = thread.agent.settings
    return {
        "repeatable": declared.repeatable,
        "ignored_fields": declared.ignored_fields,
        "arguments": pause.answer_mapping.args if pause.answer_mapping else (),
        "is_bare": pause.dialect == BARE,
    }


class RequestEndpoint(Endpoint):
    roles = SERVICES

    def current(self, request_id: UUID) -> JsonObject:
        return _as_json(get_visible(requests_with_status(self.person), request_id))


class Requests(RequestEndpoint):
    @documented(
        "List your requests that have not ended, oldest first",
        {200: list_of(RequestReply)},
        parameters=[OpenRequests],
        operation_id="requests_list",
    )
    def get(self, request: Request) -> Response:
        query = self.query(OpenRequests)
        lookups = {"agent": "agent__name", "status": "status", "reference": "thread__reference", "resumes": "resumes"}
        wanted = {lookup: query[name] for name, lookup in lookups.items() if name in query}
        rows = requests_with_status(self.person).filter(is_open=True, **wanted)
        found = page_of(rows, ("created_at", "id"), cursor=query.get("cursor", ""), size=query["limit"])
        return self.listing([_as_json(each) for each in found.rows], found.next_cursor)

    @documented("Ask for a review", {201: RequestReply, 200: RequestReply}, request=Asking)
    def post(self, request: Request) -> Response:
        body = {name: value for name, value in self.body(Asking).items() if value is not None}
        requester = body.get("requested_by")
        asked = NewRequest(
            key=body["key"],
            question=parsed(Question, body),
            subject=body.get("subject", ""),
            requested_by=find_person(requester, field="requested_by") if requester else None,
            reference=body.get("reference", ""),
            resumes=body.get("resumes", ""),
        )
        stored, is_new = send_request(agent_name=body["agent"], asked=asked, by=self.person, now=timezone.now())
        bind_contextvars(thread_id=str(stored.thread_id))
        return Response(self.current(stored.pk), status=201 if is_new else 200)


class RequestDetail(RequestEndpoint):
    @documented("Read a request’s status. It never holds the answer", {200: RequestReply}, parameters=[Waiting])
    def get(self, request: Request, id: UUID) -> Response:
        seconds = self.query(Waiting)["wait"]
        found = self.current(id)

        def has_news() -> bool:
            found.update(self.current(id))
            return not _is_waiting(found)

        if seconds > 0 and _is_waiting(found):
            waiting.wait_until(has_news, thread_id=found["thread"], seconds=seconds)
        return Response(found)


def _is_waiting(found: JsonObject) -> bool:
    return found["status"] == RequestStatus.WAITING or bool(found["held_by"])


class Take(RequestEndpoint):
    @documented("Take the answer. Only one attempt ever gets it", {200: TakenReply}, request=Taking)
    def post(self, request: Request, id: UUID) -> Response:
        offer, thread = take(request_id=id, attempt=self.body(Taking)["attempt"], by=self.person, now=timezone.now())
        reply = {
            "answer": to_json(answer_to(offer, thread)),
            "decisions": [_decision_as_json(decision, offer.pause) for decision in offer.decisions],
            "terms": _terms(offer.pause, thread),
        }
        return Response(reply)


class Withdraw(RequestEndpoint):
    @documented("Withdraw a request whose answer has not been taken", {200: RequestReply}, request=Cancelling)
    def post(self, request: Request, id: UUID) -> Response:
        message = self.body(Cancelling).get("message") or ""
        withdraw(request_id=id, message=message, by=self.person, now=timezone.now())
        return Response(self.current(id))


class Reports(RequestEndpoint):
    @documented("Report an effect or an outcome", {201: RequestReply}, request=Reporting)
    def post(self, request: Request, id: UUID) -> Response:
        body = self.body(Reporting)
        entry = parsed(Report, {"decision": ""} | body)
        report(request_id=id, entry=entry, attempt=body.get("attempt", ""), by=self.person, now=timezone.now())
        return Response(self.current(id), status=201)
