"""What the agents are given."""

from pydantic import BaseModel, ConfigDict, Field


class Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    customer_id: str = Field(min_length=1, max_length=40)
    message: str = Field(min_length=1, max_length=10_000)


class Question(BaseModel):
    """The input of an agent whose work concerns no customer."""

    model_config = ConfigDict(strict=True, extra="forbid")

    message: str = Field(min_length=1, max_length=2_000)
