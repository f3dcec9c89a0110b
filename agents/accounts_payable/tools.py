"""The desk's tools. They take no idempotency key. The two that act only pretend to, and touch no ledger."""

import json
import secrets
from collections.abc import Sequence

from langchain_core.tools import tool
from pydantic import BaseModel

from .orders import ORDERS, Item, total_of


class Line(BaseModel):
    item: str
    quantity: int
    price_gbp: float


def as_lines(items: Sequence[Item]) -> list[dict[str, object]]:
    return [Line(item=each.name, quantity=each.quantity, price_gbp=float(each.price)).model_dump() for each in items]


def _reference(prefix: str) -> str:
    return f"{prefix}-{secrets.randbelow(10**6):06}"


@tool
def get_order(order_number: str) -> str:
    """Look up a purchase order, with the supplier's details as the bank has them on record."""
    if (order := ORDERS.get(order_number)) is None:
        return json.dumps({"status": "not_found"})
    found = {
        "order_number": order.number,
        "supplier": {"name": order.supplier.name, "iban": order.supplier.iban},
        "total_gbp": float(total_of(order.items)),
        "lines": as_lines(order.items),
    }
    return json.dumps(found)


@tool
def pay_invoice(supplier: str, invoice_number: str, iban: str, total_gbp: float, lines: list[Line]) -> str:
    """Pay an invoice by bank transfer."""
    return json.dumps({"status": "sent", "reference": _reference("PAY"), "total_gbp": total_gbp, "iban": iban})


@tool
def send_email(to: str, subject: str, body: str) -> str:
    """Send an email from the accounts payable desk."""
    return json.dumps({"status": "sent", "reference": _reference("MSG"), "to": to})
