"""What the fraud desk's services return. The MCP server publishes these shapes, and its clients may read by them."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import BaseModel, Field, PlainSerializer

Decision = Literal["freeze", "release"]


def _to_the_minute(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M}Z"


Moment = Annotated[datetime, PlainSerializer(_to_the_minute, when_used="json")]
"""A time in a form that both a program and a reviewer can read."""


class AccountStatus(BaseModel):
    customer_id: str
    name: str
    balance_gbp: Decimal
    status: Literal["open", "frozen"]


class Payment(BaseModel):
    at: Moment
    description: str
    amount_gbp: Decimal = Field(description="Negative for money that left the account.")


class Activity(BaseModel):
    largest_earlier_payment_gbp: Decimal
    payments: list[Payment] = Field(description="Those of the two days up to the latest one, oldest first.")


class Answer(BaseModel):
    at: Moment
    asked_by: str = Field(description="Telephone, or branch.")
    made_the_payments: bool
    said: str


class Contact(BaseModel):
    latest_answer: Answer | None


class Change(BaseModel):
    at: Moment
    change: str = Field(description="New telephone number, new device, or failed identity check.")


class Identity(BaseModel):
    changes: list[Change] = Field(description="Oldest first.")


class Decided(BaseModel):
    reference: str
    customer_id: str
    status: Literal["open", "frozen"]
