"""Routes for the stop switch, so that an incident's tooling can use it."""

from uuid import UUID

from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ..api.base import Endpoint, Note, Serializer, Text, documented, list_of
from ..core.lookups import find_agent
from ..domain.roles import MANAGERS
from ..domain.values import JsonObject
from ..models import Stop
from .queries import stops
from .stop import lift, stop


class NewStop(Note):
    agent = Text(required=False, allow_null=True, max_length=200, help_text="Leave it out to stop every agent.")


class StopReply(Serializer):
    id = serializers.UUIDField()
    agent = serializers.CharField(allow_null=True)
    message = serializers.CharField()
    by = serializers.CharField(allow_null=True)
    at = serializers.DateTimeField()


def _show(switch: Stop) -> JsonObject:
    return {
        "id": switch.pk,
        "agent": switch.agent and switch.agent.name,
        "message": switch.message,
        "by": switch.stopped_by and switch.stopped_by.username,
        "at": switch.stopped_at,
    }


class Stops(Endpoint):
    roles = MANAGERS

    @documented("List the stops that are on", {200: list_of(StopReply)})
    def get(self, request: Request) -> Response:
        return self.listing([_show(switch) for switch in stops()], None)

    @documented("Stop one agent, or all", {200: StopReply}, request=NewStop)
    def post(self, request: Request) -> Response:
        body = self.body(NewStop)
        agent = find_agent(body["agent"]) if body.get("agent") else None
        return Response(_show(stop(agent=agent, message=body["message"], by=self.person, now=timezone.now())))


class Lift(Endpoint):
    roles = MANAGERS

    @documented("Lift a stop, for the agents of your teams", {200: StopReply}, request=Note)
    def post(self, request: Request, id: UUID) -> Response:
        lifted, _ = lift(stop_id=id, message=self.body(Note)["message"], by=self.person, now=timezone.now())
        return Response(_show(lifted))
