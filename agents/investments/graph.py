"""The investments agent's graph."""

from langgraph.graph import END, START, StateGraph

from ..requests import Request

graph = StateGraph(Request).add_edge(START, END).compile()
