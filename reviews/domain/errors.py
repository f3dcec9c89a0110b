"""Refusals. Each message tells a person what happened and what to do."""

from collections.abc import Mapping


class Refusal(Exception):
    """An operation declined to act, and changed nothing."""


class Invalid(Refusal):
    """The request is wrong in itself. `fields` maps each faulty field's path to its message."""

    def __init__(self, message: str = "", fields: Mapping[str, str] | None = None) -> None:
        self.fields = dict(fields or {})
        super().__init__(message or " ".join(self.fields.values()))

    @classmethod
    def at(cls, field: str, message: str) -> "Invalid":
        return cls(fields={field: message})


class NotAllowed(Refusal):
    """This person lacks the authority."""


class NotVisible(Refusal):
    """The thing does not exist, or this person may not know that it does."""


class Conflict(Refusal):
    """The request would have been fine, but the world has moved on."""


class ClaimLost(Conflict):
    """The token is not that of the review's live claim."""


class TooLarge(Refusal):
    """The request is past a stated size limit."""


class TooOften(Refusal):
    """The request is past a stated rate, or its account is locked. It may be tried again after `seconds`."""

    def __init__(self, message: str, *, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


def describe_error(error: BaseException, *, limit: int = 500) -> str:
    """An exception as one printable line."""
    text = " ".join(str(error).split())
    line = f"{type(error).__name__}: {text}" if text else type(error).__name__
    line = "".join(char if char.isprintable() else "\ufffd" for char in line[: limit + 1])
    return line if len(line) <= limit else line[: limit - 1] + "…"
