"""What the client raises. After any MerehavenError, the caller has no approval and must not act."""

from collections.abc import Mapping
from typing import Any


class MerehavenError(Exception):
    result: Any = None
    """From a framework's `review`: the run as far as it had got. Pass this one, and not the first, to go on."""


class Unreachable(MerehavenError):
    """Merehaven did not answer, however often it was tried."""


class Refused(MerehavenError):
    """Merehaven refused the call. `errors` maps each faulty field to its message."""

    def __init__(self, detail: str, status: int = 400, errors: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.errors = dict(errors or {})


class Rejected(MerehavenError):
    """A reviewer or a rule said no. `message` is what they wrote."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Withdrawn(MerehavenError):
    """The request has no answer: it was withdrawn or cancelled, or rejected in a dialect that has no way to say no."""


class AlreadyTaken(MerehavenError):
    """Another attempt has the answer."""


class NotDecided(MerehavenError):
    """The time ran out before there was an answer to take."""


class ThreadBusy(MerehavenError):
    """A graph's thread cannot take new input, because an answer is being used or its outcome is unknown."""


class NotDone(Exception):
    """Raise this from a reviewed function that surely did nothing. After any other, its outcome is unknown."""
