"""The investments graph: the shared plan-and-execute loop, and then a stock agent that places the trades."""

from langgraph.graph import END, START, StateGraph

from ..planning.graph import add_planning
from ..requests import Request
from . import nodes
from .plans import PLANNER
from .reviewed import trades_agent
from .state import State


def after_planning(state: State) -> str:
    return END if state["reply"] else "agree_plan"


def after_concluding(state: State) -> str:
    return "escalate" if state["obstacle"] else END


builder = StateGraph(State, input_schema=Request)
builder.add_node(nodes.plan)
add_planning(builder, PLANNER, agree=nodes.agree_plan)
builder.add_node("propose", trades_agent)
builder.add_node(nodes.conclude)
builder.add_node(nodes.escalate)

builder.add_edge(START, "plan")
builder.add_conditional_edges("plan", after_planning, ["agree_plan", END])
builder.add_edge("propose", "conclude")
builder.add_conditional_edges("conclude", after_concluding, ["escalate", END])
builder.add_edge("escalate", END)

graph = builder.compile()
