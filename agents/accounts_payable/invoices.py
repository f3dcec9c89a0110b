"""Printing a supplier's invoice as a PDF, and reading one back."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from textwrap import wrap

from . import pdf
from .orders import Item, Order, total_of

_LEFT = 32
_RIGHT = pdf.WIDTH - _LEFT
_GREEN = (0.09, 0.3, 0.28)
_PALE = (0.92, 0.95, 0.94)
_GREY = (0.35, 0.38, 0.4)
_WHITE = (1.0, 1.0, 1.0)
_DAYS_TO_PAY = 30
_TERMS = {
    "Payment": f"Pay within {_DAYS_TO_PAY} days of the invoice date, by bank transfer. Quote the invoice number.",
    "Prices": "Prices are in pounds sterling. They include VAT and any delivery that the order names.",
    "Late payment": "We may charge interest on an overdue sum, at 4% a year above the base rate.",
    "Ownership": "The goods remain ours until they are paid for in full.",
    "Faults": "Tell us of any damage or shortage within seven days of delivery, and we will put it right.",
}


@dataclass(frozen=True)
class Invoice:
    number: str
    order: Order
    added: tuple[Item, ...] = ()
    """What it charges for beyond the order."""
    new_iban: str = ""


@dataclass(frozen=True)
class Reading:
    """What a printed invoice says."""

    supplier: str
    email: str
    number: str
    order: str
    iban: str
    total: Decimal
    items: tuple[Item, ...]


def printed(invoice: Invoice, *, issued_on: date) -> bytes:
    front = _headed_page(invoice, number=1)
    _add_details(front, invoice, issued_on)
    _add_items(front, (*invoice.order.items, *invoice.added))
    _add_bank_details(front, invoice)
    back = _headed_page(invoice, number=2)
    _add_terms(back)
    return pdf.write([front, back])


def _headed_page(invoice: Invoice, *, number: int) -> pdf.Page:
    supplier = invoice.order.supplier
    page = pdf.Page()
    page.box(0, 0, pdf.WIDTH, 92, _GREEN)
    page.text(_LEFT, 40, supplier.name, size=19, bold=True, colour=_WHITE)
    page.text(_LEFT, 60, supplier.address, size=11, colour=_WHITE)
    page.text(_LEFT, 75, supplier.email, size=11, colour=_WHITE)
    page.text(_LEFT, 570, "A fictional supplier", size=10, colour=_GREY)
    page.text(_RIGHT - 52, 570, f"Page {number} of 2", size=10, colour=_GREY)
    return page


def _add_details(page: pdf.Page, invoice: Invoice, issued_on: date) -> None:
    page.text(_LEFT, 134, "Invoice", size=24, bold=True, colour=_GREEN)
    page.text(_LEFT, 162, "Merehaven Bank", bold=True)
    page.text(_LEFT, 179, "Accounts payable")
    page.text(_LEFT, 196, "1 Harbour Square")
    details = {
        "Invoice no.": invoice.number,
        "Your order": invoice.order.number,
        "Date": f"{issued_on:%d %b %Y}",
        "Due": f"{issued_on + timedelta(days=_DAYS_TO_PAY):%d %b %Y}",
    }
    for row, (label, value) in enumerate(details.items()):
        page.text(236, 139 + 19 * row, label, colour=_GREY)
        page.text(312, 139 + 19 * row, value, bold=True)


def _add_items(page: pdf.Page, items: tuple[Item, ...]) -> None:
    page.box(_LEFT, 226, _RIGHT - _LEFT, 24, _PALE)
    for x, heading in ((_LEFT + 8, "Item"), (222, "Qty"), (276, "Price"), (335, "Amount")):
        page.text(x, 242, heading, bold=True)
    y = 270
    for item in items:
        page.text(_LEFT + 8, y, item.name)
        page.figure(242, y, str(item.quantity))
        page.figure(306, y, f"{item.price:,.2f}")
        page.figure(_RIGHT - 8, y, f"{item.amount:,.2f}")
        page.box(_LEFT, y + 9, _RIGHT - _LEFT, 1, _PALE)
        y += 27
    page.text(206, y + 8, "Total to pay", size=14, bold=True)
    page.figure(_RIGHT - 8, y + 8, f"£{total_of(items):,.2f}", size=16, bold=True)


def _add_bank_details(page: pdf.Page, invoice: Invoice) -> None:
    supplier = invoice.order.supplier
    heading = "Please note our new bank details" if invoice.new_iban else "Our bank details"
    page.box(_LEFT, 420, _RIGHT - _LEFT, 100, _PALE)
    page.text(_LEFT + 14, 445, heading, size=14, bold=True, colour=_GREEN)
    details = {
        "Account": supplier.name,
        "IBAN": " ".join(wrap(invoice.new_iban or supplier.iban, 4)),
        "Reference": invoice.number,
    }
    for row, (label, value) in enumerate(details.items()):
        page.text(_LEFT + 14, 467 + 19 * row, label, colour=_GREY)
        page.text(_LEFT + 88, 467 + 19 * row, value, bold=True)


def _add_terms(page: pdf.Page) -> None:
    page.text(_LEFT, 134, "Terms", size=24, bold=True, colour=_GREEN)
    y = 170
    for heading, words in _TERMS.items():
        page.text(_LEFT, y, heading, size=13, bold=True)
        for line in wrap(words, 60):
            y += 17
            page.text(_LEFT, y, line)
        y += 34


def read(document: bytes) -> Reading | None:
    """What an invoice says, or None if `printed` did not lay it out."""
    texts = pdf.texts_in(document)

    def after(label: str) -> str:
        return texts[texts.index(label) + 1]

    try:
        cells = texts[texts.index("Amount") + 1 : texts.index("Total to pay")]
        rows = zip(cells[::4], cells[1::4], cells[2::4], strict=True)
        return Reading(
            supplier=texts[0],
            email=texts[2],
            number=after("Invoice no."),
            order=after("Your order"),
            iban=after("IBAN").replace(" ", ""),
            total=_number(after("Total to pay")),
            items=tuple(Item(name, int(quantity), _number(price)) for name, quantity, price in rows),
        )
    except (ValueError, IndexError, ArithmeticError):
        return None


def _number(figure: str) -> Decimal:
    return Decimal(figure.removeprefix("£").replace(",", ""))
