"""What the adapters share: asking about tool calls, and reporting what came of them."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Unpack

from .domain.errors import describe_error
from .domain.proposals import DecisionType
from .domain.reports import OutcomeStatus
from .domain.values import MAX_DEPTH, Json, JsonObject, as_text, depth_of, to_json
from .errors import MerehavenError
from .replies import Decision, Taken
from .routes import Asking, Routes

_MOST_RESULT_CHARACTERS = 20_000

logger = logging.getLogger("merehaven_client")


@dataclass(frozen=True)
class ToolCall:
    name: str
    args: JsonObject
    description: str = ""
    schema: JsonObject | None = None
    """Of its arguments. Without one, an edit must keep each value's type."""
    can_edit: bool = True
    signals: Sequence[str] | None = None


def payload_for(calls: Sequence[ToolCall]) -> JsonObject:
    """The calls in the dialect of LangChain's middleware, which gives each a review of its own."""
    asked = []
    terms = []
    for call in calls:
        signals = {} if call.signals is None else {"signals": call.signals}
        asked.append({"name": call.name, "args": call.args, "description": call.description} | signals)
        allowed = ["approve", "edit", "reject"] if call.can_edit else ["approve", "reject"]
        terms.append({"action_name": call.name, "allowed_decisions": allowed, "args_schema": call.schema})
    return {"action_requests": asked, "review_configs": terms}


async def decide(
    routes: Routes, agent: str, calls: Sequence[ToolCall], timeout: float | None, **about: Unpack[Asking]
) -> Taken:
    """Ask about the calls, and take the decisions. A caller who gives up withdraws the request, unless it has a key."""
    request = await routes.ask(agent, payload_for(calls), **about)
    logger.info("Waiting for a review: %s", request.url)
    try:
        taken = await routes.wait_and_take(request.id, timeout=timeout)
    except BaseException as error:
        if not about.get("key") and not isinstance(error, GeneratorExit):
            with suppress(MerehavenError):
                await routes.withdraw(request.id, message="The agent stopped waiting.", patience=0)
        raise
    return await one_for_each(calls, taken, routes)


async def one_for_each(calls: Sequence[ToolCall], taken: Taken, routes: Routes) -> Taken:
    """Check that each call was approved or refused. A payload that could not be read gets a free response instead."""
    if len(taken.decisions) == len(calls) and all(each.type != DecisionType.RESPOND for each in taken.decisions):
        return taken
    await send_reports(routes, taken, [outcome(each, "not_done", "Nothing was run") for each in taken.decisions])
    raise MerehavenError("Merehaven could not read the calls, so nothing was approved. Its review says why.")


def refusal_text(decision: Decision) -> str:
    """What a model is told of a rejection."""
    return f"The call was rejected in review, and did not run. {decision.message}".strip()


def effect(decision: Decision, summary: str, result: object) -> JsonObject:
    assert decision.action is not None
    return {
        "kind": "effect",
        "decision": decision.id,
        "summary": summary,
        "action": decision.action.as_json(),
        "data": {"result": short_result(result)},
    }


def outcome(decision: Decision, status: OutcomeStatus, summary: str) -> JsonObject:
    return {"kind": "outcome", "decision": decision.id, "status": status, "summary": summary}


def returned(decision: Decision, result: object) -> list[JsonObject]:
    """The reports of a call that ran as approved."""
    return [effect(decision, "The call ran as approved", result), outcome(decision, "ran", "It returned its result")]


def raised(decision: Decision, error: BaseException, *, with_text: bool = True) -> JsonObject:
    what = describe_error(error, limit=250) if with_text else type(error).__name__
    return outcome(decision, "unknown", f"It raised {what}")


def short_result(result: object) -> Json:
    """The result as JSON or, if that is long or deep, as the start of its text."""
    value = to_json(result)
    text = as_text(value)
    is_plain = len(text) <= _MOST_RESULT_CHARACTERS and depth_of(value) < MAX_DEPTH - 3
    return value if is_plain else f"{text[:_MOST_RESULT_CHARACTERS]}…"


async def send_reports(
    routes: Routes, taken: Taken, reports: Iterable[JsonObject], *, patience: float | None = None
) -> list[JsonObject]:
    """Report on an answer, and return the reports that could not be sent.

    The action is past, so a failure is only logged: the request then needs attention.
    """
    unsent = list(reports)
    try:
        while unsent:
            await routes.report(taken.request, unsent[0] | {"attempt": taken.attempt}, patience=patience)
            del unsent[0]
    except MerehavenError as error:
        logger.warning("What came of request %s could not be reported. %s", taken.request, error)
    return unsent
