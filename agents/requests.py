"""What an agent that talks to customers is given."""

from pydantic import BaseModel, ConfigDict, Field


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    customer_id: str = Field(min_length=1, max_length=40)
    message: str = Field(min_length=1, max_length=10_000)
