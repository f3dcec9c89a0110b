"""What a rebalancing's thread keeps. Trades and holdings are in whole pounds."""

from typing import Annotated, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph.message import add_messages

from ..bank.portfolios import Portfolio, Trade
from ..planning.state import Planning


class Tax(TypedDict):
    gain: int
    """On these trades. A loss is negative."""
    due: str
    """How much more tax the client will owe this year, as decimal text."""


class State(Planning, total=False):
    customer_id: str
    first_customer_id: str
    message: str
    messages: Annotated[list[AnyMessage], add_messages]
    portfolio: Portfolio | None
    targets: dict[str, int]
    """What should be held in each kind of asset."""
    trades: list[Trade]
    tax: Tax
    concerns: list[str]
    proposal: str
    reply: str


def portfolio_in(state: State) -> Portfolio:
    """The portfolio that was read. Every plan starts by reading it."""
    assert state["portfolio"] is not None
    return state["portfolio"]
