"""Graphs in which one resume can release more than one thing. Both hosted and remote tests build on them."""

import operator
from typing import Annotated

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send
from typing_extensions import TypedDict


class Log(TypedDict, total=False):
    log: Annotated[list, operator.add]


class Payment(Log, total=False):
    case: str
    amount: int


def guarded(pay):
    builder = StateGraph(Payment, output_schema=Log).add_sequence([("prepare", lambda _: {}), ("pay", pay)])
    return builder.add_edge(START, "prepare").compile(interrupt_before=["pay"])


def fanned_out(branch, **breakpoints):
    def split(state):
        return [Send("branch", {"case": state.get("case"), "amount": amount}) for amount in (1, 5000, 9999)]

    return StateGraph(Payment).add_node("branch", branch).add_conditional_edges(START, split).compile(**breakpoints)


def beside(left, right):
    builder = StateGraph(Payment).add_node("left", left).add_node("right", right)
    return builder.add_edge(START, "left").add_edge(START, "right").compile()


def calling(tools):
    calls = [{"name": "pay", "args": {"to": payee}, "id": payee} for payee in "ab"]
    nodes = [("model", lambda _: {"messages": [AIMessage("", tool_calls=calls)]}), ("tools", tools)]
    return StateGraph(MessagesState).add_sequence(nodes).add_edge(START, "model").compile()
