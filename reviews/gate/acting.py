"""Acting once under an approval: the nodes that act, read back, and if need be reconcile."""

import inspect
import logging
import operator
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, TypedDict

from langgraph.errors import GraphBubbleUp
from langgraph.graph import END, StateGraph

from ..domain.steps import EFFECT
from ..domain.values import JsonObject, to_json
from ..domain.words import label
from .asking import Answer
from .reconciling import ask_for_finding, weigh
from .reporting import effect, outcome
from .results import Result

logger = logging.getLogger(__name__)


class Acting(TypedDict, total=False):
    """The state that these nodes use. Inherit from it."""

    approval: dict[str, Any] | None
    result: dict[str, Any] | None
    receipts: Annotated[list[dict[str, Any]], operator.add]


class Declined(Exception):
    """Raised by `act` when the system refused, and did nothing. Any other exception leaves the outcome unknown."""


@dataclass(frozen=True)
class Attempt:
    args: JsonObject
    """The approved arguments, with any edit applied."""
    key: str
    """The idempotency key: the same whenever anything runs again under this approval."""
    state: Any


Call = Callable[[Attempt], Mapping[str, object] | None]


def add_effect(
    builder: "StateGraph[Any, Any, Any, Any]",
    action: str,
    *,
    act: Call,
    read_back: Call,
    compare: Sequence[str],
    then: str = END,
    describe: Callable[[JsonObject], str] | None = None,
    meanwhile: Callable[[Attempt], Mapping[str, object]] | None = None,
    waits: Sequence[float] = (0.5, 2.0),
    nodes: tuple[str, str, str, str] = ("act", "read_back", "reconcile", "read_again"),
) -> None:
    """Add the four nodes that carry out the approved `action`. Route to the first. See docs/reference/gate.md."""
    if inspect.iscoroutinefunction(act) or inspect.iscoroutinefunction(read_back):
        raise TypeError("`act` and `read_back` must be plain functions. An async graph runs them on a thread.")
    if missing := Acting.__annotations__.keys() - builder.channels.keys():
        raise TypeError(f"The graph’s state lacks “{min(missing)}”. Inherit from gate.Acting.")
    acts, reads, reconciles, reads_again = nodes
    after = [reads_again] if then == END else [reads_again, then]
    describe = describe or (lambda _: label(action).lower())
    steps = _Steps(action, act, read_back, compare, describe, meanwhile or (lambda _: {}), waits, after)
    # Each is a node of its own, so that answering the reconciliation runs nothing but its question again.
    for name, step in zip(nodes, (steps.attempt, steps.read, steps.reconcile, steps.read_again), strict=True):
        builder.add_node(name, step, input_schema=builder.state_schema, metadata={EFFECT: action})

    def after_reading(state: Any) -> str:
        return reconciles if _result(state).is_in_doubt else then

    builder.add_edge(acts, reads)
    builder.add_conditional_edges(reads, after_reading, [then, reconciles])
    builder.add_edge(reconciles, reads_again)
    builder.add_edge(reads_again, then)


def _value(state: Any, key: str) -> Any:
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key)


def _result(state: Any) -> Result:
    return Result.model_validate(_value(state, "result"))


@dataclass(frozen=True)
class _Steps:
    action: str
    act: Call
    read_back: Call
    compare: Sequence[str]
    describe: Callable[[JsonObject], str]
    meanwhile: Callable[[Attempt], Mapping[str, object]]
    waits: Sequence[float]
    after: Sequence[str]

    def _approved(self, state: Any) -> tuple[Answer, Attempt]:
        answer = Answer.model_validate(_value(state, "approval"))
        return answer, Attempt(answer.approved_action(self.action).args, answer.idempotency_key, state)

    def attempt(self, state: Any) -> Acting:
        answer, attempt = self._approved(state)
        if not attempt.args.keys() & set(self.compare):
            raise ValueError(f"`compare` names no argument of “{self.action}”, so a readback would verify nothing.")
        what = self.describe(attempt.args)
        try:
            reply = self.act(attempt)
        except Declined as refusal:
            declined = effect(answer, f"The {what} was declined. {refusal}".strip())
            return Acting(result=Result(declined=str(refusal)).as_json(), receipts=[declined])
        except GraphBubbleUp:
            raise
        except Exception as error:  # Whatever went wrong, it may have gone wrong after the commit.
            logger.warning("Acting under decision %s raised %s.", answer.decision, type(error).__name__)
            sent = effect(answer, f"No reply came to the {what}", data={"error": type(error).__name__})
            unknown = outcome(answer, "unknown", "Unknown until it is read back")
            return Acting(result=Result().as_json(), receipts=[sent, unknown])
        result = Result(reply=to_json(dict(reply or {})))
        return Acting(result=result.as_json(), receipts=[effect(answer, f"The {what} was accepted", data=result.reply)])

    def read(self, state: Any) -> dict[str, object]:
        answer, attempt = self._approved(state)
        result = self._read(attempt, _result(state))
        report = outcome(answer, result.status, result.summary, data=result.record)
        return {
            **(self.meanwhile(attempt) if result.is_in_doubt else {}),
            "result": result.as_json(),
            "receipts": [report],
        }

    def reconcile(self, state: Any) -> Acting:
        answer, attempt = self._approved(state)
        result = _result(state)
        finding = ask_for_finding(
            answer, result, what=self.describe(attempt.args), compare=self.compare, then=self.after
        )
        return Acting(result=result.model_copy(update={"finding": finding}).as_json())

    def read_again(self, state: Any) -> Acting:
        answer, attempt = self._approved(state)
        before = _result(state)
        again = self._read(attempt, before)
        # A readback that fails says nothing against one that was answered.
        result, summary = weigh(again if again.read_at else before)
        data = {"finding": result.finding, "read_back": result.record}
        return Acting(result=result.as_json(), receipts=[outcome(answer, result.status, summary, data=data)])

    def _read(self, attempt: Attempt, before: Result) -> Result:
        """Read back, with retries. Finding nothing is retried too, unless the system declined: its records may lag."""
        for wait in (0, *self.waits):
            time.sleep(wait)
            result = self._read_once(attempt, before.unread())
            if result.record is not None or (result.read_at and result.declined is not None):
                break
        return result

    def _read_once(self, attempt: Attempt, unread: Result) -> Result:
        try:
            found = self.read_back(attempt)
        except GraphBubbleUp:
            raise
        except Exception as error:
            logger.warning("Reading back %s raised %s.", attempt.key, type(error).__name__)
            return unread
        record = None if found is None else to_json(dict(found))
        return unread.read(record, args=attempt.args, compare=self.compare, now=datetime.now(UTC))
