"""The agent's tools. Only `place_trades` acts, and it takes no idempotency key.

Each gives text for the model, and the same as an artifact, which the middleware's notice of an edit leaves alone.
"""

import json
from typing import Annotated, Any, Literal

from langchain.tools import ToolRuntime
from langchain_core.tools import tool
from pydantic import BaseModel, Field, WithJsonSchema

from ..bank import portfolios
from ..bank.portfolios import FUNDS, Trade
from ..planning.planner import MOST_STEPS
from . import checks
from .plans import PLANNER
from .proposal import disagreements, with_figures
from .state import State, portfolio_in

Reply = tuple[str, dict[str, Any]]
StepName = Annotated[str, Field(title="Step", json_schema_extra={"enum": [step.name for step in PLANNER.steps]})]
# LangChain drops an argument's `json_schema_extra`, but keeps this.
Markdown = Annotated[str, WithJsonSchema({"type": "string", "contentMediaType": "text/markdown", "maxLength": 20_000})]


class Order(BaseModel):
    side: Literal["Sell", "Buy"]
    fund: Literal[tuple(FUNDS)]  # type: ignore[valid-type]
    amount_gbp: int = Field(gt=0, title="Amount in pounds")


@tool(response_format="content_and_artifact")
def follow_investment_plan(steps: Annotated[list[StepName], Field(min_length=1, max_length=MOST_STEPS)]) -> Reply:
    """Adopt these steps as the plan."""
    return "The plan is agreed.", {"steps": steps}


@tool(response_format="content_and_artifact")
def get_draft(runtime: ToolRuntime[None, Any]) -> Reply:
    """Get the trades and the proposal that the plan produced."""
    state: State = runtime.state
    return json.dumps({"trades": state["trades"]}), {"trades": state["trades"], "proposal": state["proposal"]}


@tool(response_format="content_and_artifact")
def place_trades(
    trades: Annotated[list[Annotated[Order, Field(title="Trade")]], Field(min_length=1, max_length=len(FUNDS))],
    proposal: Markdown,
    runtime: ToolRuntime[None, Any],
) -> Reply:
    """Place the trades and send the client the proposal, if both pass every check. Otherwise nothing is done."""
    state: State = runtime.state
    portfolio = portfolio_in(state)
    given = [Trade(side=each.side, fund=each.fund, amount_gbp=each.amount_gbp) for each in trades]

    # A reviewer may have edited either argument, so nothing that the plan checked is taken on trust.
    faults = (
        checks.impossible(portfolio, given)
        or checks.unsuitable(portfolio, given, state["targets"])
        or checks.too_much_tax(portfolio, given)
    )
    if faults:
        faults.append("These are the agent’s own trades again.")
        return _not_placed(faults, state["trades"], with_figures(proposal, portfolio, state["trades"]))
    if faults := disagreements(proposal, portfolio, given):
        return _not_placed(faults, given, with_figures(proposal, portfolio, given))

    try:
        reference = portfolios.place(state["customer_id"], given, proposal=proposal, seen=portfolio)
    except portfolios.Outdated:
        return "Nothing was placed. The portfolio has changed since it was read.", {"is_outdated": True}
    return f"The trades are placed, under reference {reference}.", {"reference": reference, "proposal": proposal}


def _not_placed(faults: list[str], trades: list[Trade], proposal: str) -> Reply:
    """A refusal, with the trades and the proposal to put forward next."""
    return " ".join(["Nothing was placed.", *faults]), {"faults": faults, "trades": trades, "proposal": proposal}
