"""What the fraud desk's services return. The MCP server publishes these shapes, and its clients may read by them."""

from datetime import datetime
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, Field

Decision = Literal["freeze", "release"]


class AccountStatus(BaseModel):
    customer_id: str
    name: str
    balance_gbp: Decimal
    status: Literal["open", "frozen"]


class Payment(BaseModel):
    at: datetime
    description: str
    amount_gbp: Decimal = Field(description="Negative for money that left the account.")


class Activity(BaseModel):
    largest_earlier_payment_gbp: Decimal
    payments: list[Payment] = Field(description="Those of the two days up to the latest one, oldest first.")


class Answer(BaseModel):
    at: datetime
    asked_by: str = Field(description="Telephone, or branch.")
    made_the_payments: bool
    said: str


class Contact(BaseModel):
    latest_answer: Answer | None


class Change(BaseModel):
    at: datetime
    change: str = Field(description="New telephone number, new device, or failed identity check.")


class Identity(BaseModel):
    changes: list[Change] = Field(description="Oldest first.")


class Decided(BaseModel):
    reference: str
    customer_id: str
    status: Literal["open", "frozen"]
