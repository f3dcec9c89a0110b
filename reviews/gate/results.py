"""What is known of an attempted action, and what a readback makes of it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from pydantic import AwareDatetime

from ..domain.proposals import Frozen
from ..domain.reports import OutcomeStatus
from ..domain.values import Json, JsonObject, as_text
from ..domain.words import label, listed

Finding = Literal["done", "not_done", "other"]
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class Result(Frozen):
    """What is known of an action. It is kept in the `result` state: read it back with `model_validate`."""

    status: OutcomeStatus = "unknown"
    reply: JsonObject | None = None
    """The acting system's receipt. None if it declined, or gave no reply."""
    declined: str | None = None
    """Why the system refused, if it did."""
    record: JsonObject | None = None
    """What the latest readback found."""
    read_at: AwareDatetime | None = None
    """When the latest readback was answered. None if it was not."""
    differences: tuple[str, ...] = ()
    """The compared fields in which the record differs from the approval or from the reply."""
    finding: Finding | None = None
    """What a person found, if one was asked. It is their word, and no readback's."""

    @property
    def summary(self) -> str:
        """What the latest readback showed."""
        if self.read_at is None:
            return "The system could not be read back"
        if self.record is None and self.accepted:
            return "Readback finds nothing, although the system accepted it"
        if self.record is None:
            return "Readback shows that nothing was done"
        if self.differences:
            return f"Readback differs in the {listed((label(name).lower() for name in self.differences), 'and')}"
        if self.declined is not None:
            return "Readback finds it, although the system declined it"
        return "Readback agrees with the approval"

    @property
    def accepted(self) -> bool:
        return self.reply is not None

    @property
    def is_in_doubt(self) -> bool:
        return self.status in ("unknown", "mismatch")

    def unread(self) -> "Result":
        return Result(reply=self.reply, declined=self.declined, finding=self.finding)

    def read(
        self, record: JsonObject | None, *, args: JsonObject, compare: Sequence[str], now: AwareDatetime
    ) -> "Result":
        """The result after a readback that found this record, or none."""
        status: OutcomeStatus
        differences: tuple[str, ...] = ()
        if record is None:
            status = "mismatch" if self.accepted else "not_done"
        else:
            expected = [args, self.reply or {}]
            differences = tuple(
                name
                for name in compare
                if any(not _same(own[name], record.get(name)) for own in expected if name in own)
            )
            status = "mismatch" if differences or self.declined is not None else "verified"
        return self.model_copy(update={"status": status, "record": record, "read_at": now, "differences": differences})


def _same(one: Json, other: Json) -> bool:
    """Whether two values are equal: 40.5 is "40.50", but the account "0123" is not "123"."""
    first = as_text(one)
    second = as_text(other)
    if _NUMBER.fullmatch(first) and _NUMBER.fullmatch(second):
        return Decimal(first) == Decimal(second)
    return bool(one == other)
