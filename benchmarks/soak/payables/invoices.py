"""A stock agent on LangChain's middleware. It reads an invoice, looks up its order and asks to pay."""

import asyncio
from typing import Any, Self
from uuid import uuid4

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

_MODEL_SECONDS = 2


@tool
def get_order(invoice: str) -> dict[str, object]:
    """Find the order that an invoice is for."""
    return {"invoice": invoice, "supplier": "Acme", "total_eur": 120.5}


@tool
def pay_invoice(invoice: str, supplier: str, total_eur: float) -> str:
    """Pay an invoice."""
    return f"Paid {total_eur} to {supplier} for {invoice}."


class Clerk(BaseChatModel):
    """Takes as long as a real model, and always takes the same three turns."""

    @property
    def _llm_type(self) -> str:
        return "clerk"

    def bind_tools(self, *tools: Any, **options: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *more: Any, **options: Any) -> ChatResult:
        invoice = {"invoice": messages[0].text}
        payment = invoice | {"supplier": "Acme", "total_eur": 120.5}
        replies = [
            AIMessage("", tool_calls=[{"id": uuid4().hex, "name": "get_order", "args": invoice}]),
            AIMessage("", tool_calls=[{"id": uuid4().hex, "name": "pay_invoice", "args": payment}]),
            AIMessage("That invoice is dealt with."),
        ]
        turn = sum(message.type == "tool" for message in messages)
        return ChatResult(generations=[ChatGeneration(message=replies[turn])])

    async def _agenerate(self, messages: list[BaseMessage], *more: Any, **options: Any) -> ChatResult:
        await asyncio.sleep(_MODEL_SECONDS)
        return self._generate(messages)


graph = create_agent(Clerk(), [get_order, pay_invoice], middleware=[HumanInTheLoopMiddleware({"pay_invoice": True})])
