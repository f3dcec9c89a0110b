"""One tool call, from the client's request through its review to the server's reply."""

import logging
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Protocol
from uuid import uuid4

from ..client import Client
from ..domain.agent_settings import EVERY_STEP
from ..domain.values import JsonObject, as_text, digest, restore, same, to_json
from ..domain.words import shorten
from ..errors import MerehavenError
from ..replies import Request, Taken
from ..routes import require_answer_left
from ..tool_calls import ToolCall, effect, one_for_each, outcome, payload_for, refusal_text, returned, send_reports
from ..transport import finish
from . import jsonrpc
from .jsonrpc import Message, Receive, meta_of, notification, part_of

_KEEP_ALIVE_SECONDS = 3
_INPUT_SECONDS = 600
_LATE_REPORT_SECONDS = 3600
_RECENT_SECONDS = 24 * 60 * 60
_REPEAT_WARNING = (
    "**The same call has already gone to the server.** "
    "An assistant that had stopped waiting has not heard its result. Approving this runs it again."
)
_NEVER_RAN = (jsonrpc.NOT_ACCEPTED, jsonrpc.NO_SUCH_METHOD, jsonrpc.INVALID_PARAMS)
_CLAIMS = {
    "readOnlyHint": "server_says_read_only",
    "destructiveHint": "server_says_destructive",
    "idempotentHint": "server_says_idempotent",
    "openWorldHint": "server_says_open_world",
}

logger = logging.getLogger("merehaven_client")


class Connection(Protocol):
    to_client: Receive

    def ask_server(self, request: Message, schema: JsonObject | None = None) -> Future[Message]: ...

    def describe_tool(self, name: str, call: Message) -> JsonObject: ...


@dataclass(frozen=True)
class Approved:
    taken: Taken
    reference: str
    call: ToolCall
    at: float
    """When the answer was taken, by the monotonic clock."""
    server_state: str | None = None
    """What the server asked to be sent again with the input that it needs."""


@dataclass
class Desk:
    """What all of the gateway's connections share."""

    client: Client
    agent: str
    place: str
    """A digest of which server this is, and where. An approval given for one is never used on another."""
    requested_by: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    latest: dict[str, "Call"] = field(default_factory=dict)
    """By reference: the newest of the identical calls that have yet to end."""
    needing_input: dict[str, Approved] = field(default_factory=dict)
    """Approved calls whose server has asked the client for input, by a ticket that can be used once."""
    sent_at: dict[str, float] = field(default_factory=dict)
    """By reference: when each recent call went to the server, by the monotonic clock."""

    def note_sent(self, *references: str) -> None:
        now = time.monotonic()
        with self.lock:
            recent = {each: at for each, at in self.sent_at.items() if now - at < _RECENT_SECONDS}
            self.sent_at = recent | dict.fromkeys(references, now)

    def was_sent_recently(self, reference: str) -> bool:
        at = self.sent_at.get(reference)
        return at is not None and time.monotonic() - at < _RECENT_SECONDS


class GaveUp(Exception):
    """The call must not go on: its client has cancelled it, or has made it again."""


class Call:
    def __init__(self, message: Message, desk: Desk, connection: Connection) -> None:
        self._message = message
        self._desk = desk
        self._connection = connection
        self._params = part_of(message, "params")
        self._name = as_text(self._params.get("name"))
        self._args = part_of(self._params, "arguments")
        self._reference = self._reference_for(self._args)
        self._is_cancelled = False
        self._has_ended = threading.Event()
        self._beats = count(1)
        self.may_have_an_answer = False
        self.is_running = False
        """Whether it has gone to the server."""

    def give_up(self) -> None:
        self._is_cancelled = True

    def run(self) -> None:
        try:
            reply = self._reply()
        except GaveUp:
            reply = self._refusal("This call did not run. The same call was made again, and has taken its place.")
        except MerehavenError as error:
            reply = self._refusal(f"This call did not run. {error}")
        except Exception as error:
            logger.exception("A call of %s failed in the gateway.", self._name)
            reply = jsonrpc.error_for(None, jsonrpc.INTERNAL_ERROR, f"The gateway failed with {type(error).__name__}.")
        finally:
            self._leave()
        if not self._is_cancelled:
            self._connection.to_client(reply | {"id": self._message["id"]})

    def _reference_for(self, args: object) -> str:
        return "mcp-" + digest(to_json([self._desk.place, self._name, args]))

    def _leave(self) -> None:
        with self._desk.lock:
            if self._desk.latest.get(self._reference) is self:
                del self._desk.latest[self._reference]
        self._has_ended.set()

    def _refusal(self, text: str) -> Message:
        result = {"content": [{"type": "text", "text": text}], "isError": True}
        if jsonrpc.PROTOCOL_VERSION in meta_of(self._message):
            result["resultType"] = "complete"
        return {"jsonrpc": "2.0", "result": result}

    def _reply(self) -> Message:
        if not isinstance(self._params.get("name"), str) or not isinstance(self._params.get("arguments") or {}, dict):
            return jsonrpc.error_for(
                None, jsonrpc.INVALID_PARAMS, "A call needs a name, and its arguments as an object."
            )
        approved = self._desk.needing_input.pop(as_text(self._params.get("requestState")), None)
        if approved and approved.reference == self._reference:
            return self._go_on_with_input(approved)
        self._take_the_place_of_its_twin()
        tool = self._connection.describe_tool(self._name, self._message)
        call = self._as_shown(tool)
        taken = finish(one_for_each([call], self._wait_and_take(self._request_for(call)), self._desk.client.routes))
        (decision,) = taken.decisions
        if decision.action is None:
            return self._refusal(refusal_text(decision))
        return self._forward(Approved(taken, self._reference, call, time.monotonic()), {})

    def _go_on_with_input(self, approved: Approved) -> Message:
        if time.monotonic() - approved.at > _INPUT_SECONDS:
            return self._refusal("This call did not go on. The input that the server asked for came too late.")
        # This is refused if a manager has closed the request meanwhile.
        self._desk.client.take(approved.taken.request, attempt=approved.taken.attempt)
        return self._forward(approved, {"inputResponses": self._params.get("inputResponses")})

    def _take_the_place_of_its_twin(self) -> None:
        """A client may give up without saying so. So an identical call that still waits ends, and this one goes on."""
        with self._desk.lock:
            twin = self._desk.latest.get(self._reference)
            self._desk.latest[self._reference] = self
        while twin and not twin._has_ended.wait(_KEEP_ALIVE_SECONDS):
            self._keep_alive("Waiting for an identical call to end")

    def _as_shown(self, tool: JsonObject) -> ToolCall:
        claims = part_of(tool, "annotations")
        signals = [signal for claim, signal in _CLAIMS.items() if claims.get(claim) is True]
        schema = to_json(part_of(tool, "inputSchema")) or None
        description = as_text(tool.get("description") or "")
        if self._desk.was_sent_recently(self._reference):
            description = f"{_REPEAT_WARNING}\n\n{description}"
            signals.append("same_call_sent")
        return ToolCall(self._name, self._args, description, schema, signals=signals)

    def _request_for(self, call: ToolCall) -> Request:
        """The request that an earlier, identical call left open, or else a new one."""
        desk = self._desk
        for earlier in desk.client.open_requests(agent=desk.agent, reference=self._reference):
            return earlier
        payload = payload_for([call])
        return desk.client.ask(desk.agent, payload, reference=self._reference, requested_by=desk.requested_by)

    def _wait_and_take(self, request: Request) -> Taken:
        client = self._desk.client
        while True:
            require_answer_left(request)
            if self._is_cancelled or self._desk.latest.get(self._reference) is not self:
                raise GaveUp
            if request.status == "decided" and not request.held_by:
                self.may_have_an_answer = True
                if taken := finish(client.routes.take_if_ready(request.id)):
                    return taken
            self._keep_alive(f"Waiting for a review: {request.url}")
            request = client.request(request.id, wait=_KEEP_ALIVE_SECONDS)

    def _keep_alive(self, text: str) -> None:
        token = meta_of(self._message).get("progressToken")
        if token is not None and not self._is_cancelled:
            # Progress must always rise, so ours stays far below any that the server will report.
            params = {"progressToken": token, "progress": next(self._beats) / 1e9, "message": text}
            self._connection.to_client(notification(jsonrpc.PROGRESS, params))

    def _forward(self, approved: Approved, more: JsonObject) -> Message:
        """Send the server the approved call and nothing else of the client's, and report what came of it."""
        self.may_have_an_answer = True
        (decision,) = approved.taken.decisions
        assert decision.action is not None
        args = restore(decision.action.args, self._args)
        kept = {key: self._params.get(key) for key in ("_meta", "task")}
        params = {"name": self._name, "arguments": args, "requestState": approved.server_state, **kept, **more}
        request = self._message | {"params": {key: item for key, item in params.items() if item is not None}}
        if self._is_cancelled:
            self._report(approved, [outcome(decision, "not_done", "The client had given up")])
            raise GaveUp
        self.is_running = True
        reply = self._connection.ask_server(request, approved.call.schema).result()
        result = part_of(reply, "result")
        if result.get("resultType") == "input_required":
            return reply | {"result": result | {"requestState": self._ticket(approved, result.get("requestState"))}}
        if part_of(reply, "error").get("code") not in _NEVER_RAN:
            # After an edit, a repeat may come in either form.
            self._desk.note_sent(self._reference, self._reference_for(args))
        self._report(approved, _reports(approved, reply))
        if not same(to_json(args), to_json(self._args)) and isinstance(result.get("content"), list):
            note = f"A reviewer changed the arguments. The call ran with: {as_text(decision.action.args)}"
            return reply | {"result": result | {"content": [*result["content"], {"type": "text", "text": note}]}}
        return reply

    def _ticket(self, approved: Approved, server_state: str | None) -> str:
        """Let the client send this call once more with the input that the server wants, under the same approval."""
        ticket = f"merehaven-{uuid4()}"
        self._desk.needing_input[ticket] = replace(approved, server_state=server_state)
        return ticket

    def _report(self, approved: Approved, reports: list[JsonObject]) -> None:
        """An upgrade of Merehaven can outlast the usual patience, so what is left then goes on in the background."""
        routes = self._desk.client.routes
        if unsent := finish(send_reports(routes, approved.taken, reports)):
            later = send_reports(routes, approved.taken, unsent, patience=_LATE_REPORT_SECONDS)
            threading.Thread(target=finish, args=[later], daemon=True).start()


def _reports(approved: Approved, reply: Message) -> list[JsonObject]:
    (decision,) = approved.taken.decisions
    result = part_of(reply, "result")
    error = part_of(reply, "error")
    if error.get("code") in _NEVER_RAN:
        return [outcome(decision, "not_done", shorten(as_text(error.get("message")), 250))]
    if error or result.get("isError"):
        said = error.get("message") or _text_in(result)
        if _is_harmless_to_repeat(approved):
            return [effect(decision, "The call ended in an error", said)]
        return [outcome(decision, "unknown", f"The call ended in an error: {shorten(as_text(said), 250)}")]
    if "task" in result or result.get("resultType") == "task":
        return [effect(decision, "The server began the call as a task", result)]
    return returned(decision, result.get("structuredContent") or result.get("content"))


def _text_in(result: JsonObject) -> str:
    blocks = result.get("content") or ()
    return " ".join(as_text(block.get("text", "")) for block in blocks if isinstance(block, dict))


def _is_harmless_to_repeat(approved: Approved) -> bool:
    """Whether a failed call needs no manager. To run again, it still needs a new decision."""
    is_declared = not {approved.call.name, EVERY_STEP}.isdisjoint(approved.taken.terms.repeatable)
    return is_declared or _CLAIMS["readOnlyHint"] in (approved.call.signals or ())
