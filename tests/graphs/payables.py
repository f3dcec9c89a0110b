"""A stock agent that pays a supplier, as its owner would have it before they had heard of Merehaven."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver

from .outside import Script


def pay(supplier: str, amount: int, reference: str) -> str:
    """Pay a supplier's invoice."""
    print(f"Paid {supplier} {amount}", flush=True)
    return "Paid"


graph = create_agent(
    Script(calls=[{"id": "1", "name": "pay", "args": {"supplier": "Acme", "amount": 480, "reference": "Paper"}}]),
    [pay],
    middleware=[HumanInTheLoopMiddleware({"pay": True})],
    checkpointer=InMemorySaver(),
)
