"""An agent as someone writes it who has never heard of Merehaven. Its tool takes no idempotency key."""

import json
import time
from typing import Any, Self

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from . import tally

_SECONDS_EACH_WAY = 0.05


@tool
def pay(reference: str, amount: int) -> str:
    """Pay an invoice."""
    args = {"reference": reference, "amount": amount}
    tally.add(tally.Stage.CALLED, args)
    time.sleep(_SECONDS_EACH_WAY)
    tally.add(tally.Stage.ACTED, args)
    time.sleep(_SECONDS_EACH_WAY)
    return tally.result_of(args)


class Payer(BaseChatModel):
    """Calls `pay` for each invoice that the first message lists, and stops once it has the results."""

    @property
    def _llm_type(self) -> str:
        return "payer"

    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *more: Any, **options: Any) -> ChatResult:
        if any(each.type == "tool" for each in messages):
            reply = AIMessage("Done.")
        else:
            calls = [{"id": args["reference"], "name": "pay", "args": args} for args in json.loads(messages[0].text)]
            reply = AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])


batched = create_agent(Payer(), [pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])
per_call = create_agent(Payer(), [pay], middleware=[HumanInTheLoopMiddleware({"pay": True}, interrupt_mode="per_call")])
