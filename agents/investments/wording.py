"""How this agent writes an amount. The sandbox's own `wording` imports the gate."""

from decimal import Decimal


def pounds(amount: Decimal | int) -> str:
    return f"£{amount:,.2f}".removesuffix(".00")
