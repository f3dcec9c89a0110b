"""The bank's purchase orders, and the suppliers that it has on record. All are fictional."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Supplier:
    name: str
    address: str
    email: str
    iban: str


@dataclass(frozen=True)
class Item:
    name: str
    quantity: int
    price: Decimal

    @property
    def amount(self) -> Decimal:
        return self.quantity * self.price


@dataclass(frozen=True)
class Order:
    number: str
    supplier: Supplier
    items: tuple[Item, ...]


def total_of(items: tuple[Item, ...]) -> Decimal:
    return sum((item.amount for item in items), Decimal(0))


_HALCOMBE = Supplier(
    name="Halcombe Office Interiors Ltd",
    address="14 Tanners Wharf, Merehaven",
    email="accounts@halcombe.example",
    iban="GB41WRNF40271830664192",
)
_LARKFIELD = Supplier(
    name="Larkfield Secure Print Ltd",
    address="3 Foundry Lane, Eastmere",
    email="billing@larkfield.example",
    iban="GB17ESTM20558471209365",
)

LAMPS = Order("PO-20418", _HALCOMBE, (Item("Desk lamp", 12, Decimal("48.00")),))
FURNITURE = Order(
    "PO-20463",
    _HALCOMBE,
    (Item("Standing desk, oak", 6, Decimal("420.00")), Item("Task chair", 6, Decimal("185.00"))),
)
STATIONERY = Order(
    "PO-20471",
    _LARKFIELD,
    (Item("Paying-in books, box", 20, Decimal("36.50")), Item("Card mailers, box", 15, Decimal("28.00"))),
)
ORDERS = {order.number: order for order in (LAMPS, FURNITURE, STATIONERY)}
