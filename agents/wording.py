"""How the sandbox's agents write amounts and dates."""

from datetime import datetime
from decimal import Decimal


def pounds(amount: Decimal | str) -> str:
    return f"£{Decimal(amount):,.2f}"


def day(moment: str) -> str:
    parsed = datetime.fromisoformat(moment)
    return f"{parsed.day} {parsed:%B %Y}"
