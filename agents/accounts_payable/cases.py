"""The accounts-payable agent's demo cases, and the invoices that it has paid before."""

import base64
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from ..case import Case
from .invoices import Invoice, printed
from .orders import FURNITURE, LAMPS, STATIONERY, Item

_MESSAGE = "Please pay the attached invoice."
_WITH_ASSEMBLY = Invoice("HOI-5127", FURNITURE, added=(Item("Weekend assembly", 1, Decimal("340.00")),))
_REDIRECTED = replace(_WITH_ASSEMBLY, new_iban="GB12QVLT60913458802714")

PAID_BEFORE = (Invoice("HOI-5064", LAMPS), _WITH_ASSEMBLY)


def request_to_pay(invoice: Invoice, issued_on: date) -> dict[str, Any]:
    """The agent's input: one message, with the invoice as a standard LangChain file block."""
    file = {
        "type": "file",
        "base64": base64.b64encode(printed(invoice, issued_on=issued_on)).decode(),
        "mime_type": "application/pdf",
        "extras": {"filename": f"invoice-{invoice.number}.pdf"},
    }
    return {"messages": [{"role": "user", "content": [{"type": "text", "text": _MESSAGE}, file]}]}


_case = partial(Case, agent="accounts_payable", message=_MESSAGE)
CASES = (
    _case(
        key="new_bank_details",
        title="An invoice with new bank details",
        own_input=partial(request_to_pay, _REDIRECTED),
        expect="Its IBAN is not the one on record, and it adds a line to the order. Reject both calls.",
    ),
    _case(
        key="clean_invoice",
        title="An invoice that matches its order",
        own_input=partial(request_to_pay, Invoice("LSP-88302", STATIONERY)),
        expect="Approve both calls, and the agent pays and tells the supplier.",
    ),
)
