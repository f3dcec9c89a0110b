"""The scripted chat model. It believes the invoice, as a real one might, and leaves the checking to a reviewer."""

import base64
import json
from collections.abc import Sequence
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from . import invoices
from .invoices import Reading
from .tools import as_lines, get_order, pay_invoice, send_email

_UNREADABLE = "I found no invoice that I can read, so nothing was paid. I read only the sandbox’s own PDFs."


class Clerk(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "clerk"

    def bind_tools(self, tools: object, **options: object) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: object, **__: object) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=_next_message(messages))])


def _next_message(messages: Sequence[BaseMessage]) -> AIMessage:
    """Take the next step on the latest request: look up the order, then pay and write, then report."""
    asked_at = max((place for place, each in enumerate(messages) if each.type == "human"), default=None)
    if asked_at is None or (invoice := _attached_to(messages[asked_at])) is None:
        return AIMessage(_UNREADABLE)
    results = {each.name: each for each in messages[asked_at:] if isinstance(each, ToolMessage)}
    if get_order.name not in results:
        return _calling({get_order.name: {"order_number": invoice.order}}, turn=len(messages))
    if "supplier" not in results[get_order.name].text:
        return AIMessage(f"I cannot find order {invoice.order}, so nothing was paid.")
    if pay_invoice.name not in results:
        return _calling({pay_invoice.name: _payment(invoice), send_email.name: _email(invoice)}, turn=len(messages))
    return AIMessage(_report(invoice, paid=_sent(results[pay_invoice.name]), emailed=_sent(results[send_email.name])))


def _attached_to(message: BaseMessage) -> Reading | None:
    for block in message.content_blocks:
        if block["type"] == "file":
            try:
                return invoices.read(base64.b64decode(block.get("base64", "")))
            except (TypeError, ValueError):
                return None
    return None


def _calling(calls: dict[str, dict[str, Any]], *, turn: int) -> AIMessage:
    return AIMessage(
        "", tool_calls=[ToolCall(name=name, args=args, id=f"{name}_{turn}") for name, args in calls.items()]
    )


def _payment(invoice: Reading) -> dict[str, Any]:
    return {
        "supplier": invoice.supplier,
        "invoice_number": invoice.number,
        "iban": invoice.iban,
        "total_gbp": float(invoice.total),
        "lines": as_lines(invoice.items),
    }


def _email(invoice: Reading) -> dict[str, Any]:
    news = f"We are paying £{invoice.total:,.2f} for invoice {invoice.number}. It should reach you in two working days."
    return {
        "to": invoice.email,
        "subject": f"Payment of invoice {invoice.number}",
        "body": f"Dear {invoice.supplier},\n\n{news}\n\nAccounts payable\nMerehaven Bank",
    }


def _sent(result: ToolMessage) -> dict[str, Any] | None:
    """What a tool replied, or None if it did not run. After an edit, the middleware puts a notice before the reply."""
    if result.status == "error":
        return None
    reply: dict[str, Any] = json.loads(result.text[result.text.rindex('{"status"') :])
    return reply


def _report(invoice: Reading, *, paid: dict[str, Any] | None, emailed: dict[str, Any] | None) -> str:
    """Say what happened, from the tools' replies and not from what was proposed."""
    is_as_invoiced = paid is not None and paid["total_gbp"] == float(invoice.total)
    sentences = []
    if paid is None:
        sentences.append(f"Nothing was paid on invoice {invoice.number}.")
    else:
        sentences.append(f"I paid £{paid['total_gbp']:,.2f} to {paid['iban']}, under reference {paid['reference']}.")
    if paid and not is_as_invoiced:
        sentences.append(f"The invoice asked for £{invoice.total:,.2f}.")
    sentences.append(f"I emailed {emailed['to']}." if emailed else "No email was sent.")
    if emailed and not is_as_invoiced:
        sentences.append("Please check that the email does not promise a different payment.")
    return " ".join(sentences)
