"""How an action is titled and shown, where its author or an admin has said. It can hide no argument."""

from enum import StrEnum
from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from .proposals import Frozen

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Kind(StrEnum):
    """What an argument holds."""

    TEXT = "text"
    MONEY = "money"
    IBAN = "iban"
    MARKDOWN = "markdown"
    SQL = "sql"
    SHELL = "shell"
    CODE = "code"
    PATCH = "patch"
    OLD_TEXT = "old_text"
    NEW_TEXT = "new_text"
    EMAIL_SUBJECT = "email_subject"
    EMAIL_BODY = "email_body"


class ArgumentDisplay(Frozen):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    label: str = Field(default="", max_length=80)
    kind: Kind | None = None
    """None leaves it to be told from the argument's name and value."""

    @field_validator("kind", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> object:
        return "_".join(given.lower().split()) if isinstance(given, str) else given


class ActionDisplay(Frozen):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    title: str = Field(default="", max_length=200)
    """With arguments in braces: "Pay {supplier} {total_eur}"."""
    arguments: dict[Name, ArgumentDisplay] = Field(default_factory=dict)
    """In the order in which they are shown. Any others follow."""
    identified_by: tuple[Name, ...] = ()
    """The arguments that make two calls the same, for the warning of a duplicate."""
    counterparty: str = Field(default="", max_length=200)
    """The argument by which earlier cases are listed."""
