"""An agent that pays invoices, once in each dialect. Each waits on its model, and none has heard of Merehaven."""

import json
import time
from collections.abc import Callable
from typing import Any, Self

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel
from typing_extensions import TypedDict

from . import supplier

_MODEL_SECONDS = 1


class Clerk(BaseChatModel):
    """Calls `pay` for each invoice that the first message lists, and stops once it has the results."""

    @property
    def _llm_type(self) -> str:
        return "clerk"

    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *more: Any, **options: Any) -> ChatResult:
        time.sleep(_MODEL_SECONDS)
        calls = [{"id": args["reference"], "name": "pay", "args": args} for args in json.loads(messages[0].text)]
        reply = AIMessage("", tool_calls=calls) if messages[-1].type == "human" else AIMessage("Done.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


batched = create_agent(Clerk(), [supplier.pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])
per_call = create_agent(
    Clerk(), [supplier.pay], middleware=[HumanInTheLoopMiddleware({"pay": True}, interrupt_mode="per_call")]
)


class Invoice(TypedDict):
    reference: str
    amount: int


class State(Invoice, total=False):
    is_cleared: bool
    result: str


class Verdict(BaseModel):
    pay: bool


def think(state: State) -> dict[str, Any]:
    time.sleep(_MODEL_SECONDS)
    return {}


def pay(state: State) -> dict[str, Any]:
    return {"result": supplier.pay(state["reference"], state["amount"])}


def _priced(state: State) -> Invoice:
    return {"reference": state["reference"], "amount": supplier.price_of(state["reference"], state["amount"])}


def _question(invoice: Invoice) -> str:
    return f"Pay {invoice['amount']} for {invoice['reference']}?"


def _asking_with(ask_person: Callable[[Invoice], Invoice | None]) -> Any:
    """A graph that looks up the price and asks in one node, and pays in the next."""

    def ask(state: State) -> dict[str, Any]:
        invoice = _priced(state)
        cleared = ask_person(invoice) if supplier.needs_review(invoice["reference"]) else invoice
        return {**(cleared or {}), "is_cleared": bool(cleared)}

    builder = StateGraph(State).add_sequence([think, ask]).add_node(pay).add_edge(START, "think")
    return builder.add_conditional_edges("ask", lambda state: "pay" if state["is_cleared"] else END).compile()


def _as_javascript_does(invoice: Invoice) -> Invoice | None:
    config = {"actionName": "pay", "allowedDecisions": ["approve", "edit", "reject"]}
    answer = interrupt({"actionRequests": [{"name": "pay", "args": invoice}], "reviewConfigs": [config]})
    (decision,) = answer["decisions"]
    edited: Invoice | None = decision.get("editedAction", {}).get("args")
    return invoice if decision["type"] == "approve" else edited


def _in_an_inbox(invoice: Invoice) -> Invoice | None:
    config = {"allow_accept": True, "allow_edit": True, "allow_ignore": True, "allow_respond": False}
    (answer,) = interrupt([{"action_request": {"action": "pay", "args": invoice}, "config": config}])
    edited: Invoice | None = answer["args"]["args"] if answer["type"] == "edit" else None
    return invoice if answer["type"] == "accept" else edited


def _with_questions(invoice: Invoice) -> Invoice | None:
    answer = interrupt({"type": "ask_user", "questions": [{"question": _question(invoice), "type": "text"}]})
    return invoice if answer["answers"] == ["yes"] else None


def _with_a_schema(invoice: Invoice) -> Invoice | None:
    verdict = interrupt(_question(invoice), response_schema=Verdict)
    return invoice if verdict.pay else None


def _in_its_own_format(invoice: Invoice) -> Invoice | None:
    answer = interrupt({"question": _question(invoice), "invoice": invoice})
    return {"reference": invoice["reference"], "amount": answer["amount"]} if answer["pay"] else None


def ask_and_pay(state: State) -> dict[str, Any]:
    invoice = _priced(state)
    if interrupt(_question(invoice)):
        return {"result": supplier.pay(**invoice)}
    return {}


javascript = _asking_with(_as_javascript_does)
inbox = _asking_with(_in_an_inbox)
questions = _asking_with(_with_questions)
typed = _asking_with(_with_a_schema)
mapped = _asking_with(_in_its_own_format)
bare = StateGraph(State).add_sequence([think, ask_and_pay]).add_edge(START, "think").compile()
breakpoint = StateGraph(State).add_sequence([think, pay]).add_edge(START, "think").compile(interrupt_before=["pay"])
