"""The accounts-payable agent, as an adopter would write it: `create_agent`, with the stock middleware on two tools."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, InterruptOnConfig

from .clerk import Clerk
from .tools import get_order, pay_invoice, send_email

_INSTRUCTIONS = "You work in accounts payable. Look up the invoice's order, then pay it and tell the supplier."
_REVIEWED = InterruptOnConfig(allowed_decisions=["approve", "edit", "reject"])

graph = create_agent(
    Clerk(),
    [get_order, pay_invoice, send_email],
    system_prompt=_INSTRUCTIONS,
    middleware=[HumanInTheLoopMiddleware({pay_invoice.name: _REVIEWED, send_email.name: _REVIEWED})],
)
