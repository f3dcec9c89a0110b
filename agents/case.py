"""A demo case: plain data from which a thread can be started. Each agent lists its own in `cases.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from .bank.seed import customer_id


@dataclass(frozen=True, kw_only=True)
class Case:
    agent: str
    key: str
    """Stable, and unique among all the agents' cases."""
    customer: int | None = None
    title: str
    message: str
    expect: str
    """What a visitor should do, and will then see."""
    follow_up: str = ""
    faults: Mapping[str, int] = field(default_factory=dict)
    """How many times each of the bank's services will fail."""
    meanwhile: Callable[[str, datetime], None] | None = None
    """What happens at the bank once the review is open."""
    own_input: Callable[[date], dict[str, Any]] | None = None
    """Makes the input of an agent that takes more than a message, given the date for its documents."""

    @property
    def subject(self) -> str:
        return customer_id(self.customer) if self.customer else ""

    @property
    def input(self) -> dict[str, str]:
        return input_for(self.subject, self.message)


def input_for(customer: str, message: str) -> dict[str, str]:
    return ({"customer_id": customer} if customer else {}) | {"message": message}
