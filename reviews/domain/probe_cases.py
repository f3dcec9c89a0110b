"""What a probe's case stores: the review that it shows, and the error planted in it."""

from datetime import timedelta
from typing import ClassVar

from pydantic import Field

from .content import Classified, with_content_changed
from .dates import moved
from .differences import DiffLine, difference
from .messages import Message
from .proposals import Frozen, Proposal
from .snapshots import EarlierReceipt, Snapshot, blank_snapshot
from .values import Json, JsonObject


class ProbeContent(Frozen):
    """A review as its agent made it, before any policy had seen it."""

    classified: ClassVar[Classified] = Classified(
        content=("proposal", "conversation", "state", "receipts"), not_content=("earlier_messages", "steps")
    )

    proposal: Proposal
    conversation: tuple[Message, ...] = ()
    earlier_messages: int = 0
    state: JsonObject = Field(default_factory=dict)
    steps: tuple[str, ...] = ()
    receipts: tuple[EarlierReceipt, ...] = ()

    @classmethod
    def of(cls, snapshot: Snapshot, subject: str = "") -> "ProbeContent":
        proposal = snapshot.asked.model_copy(update={"subject": subject})
        return cls(**{name: getattr(snapshot, name) for name in cls.model_fields} | {"proposal": proposal})

    def as_snapshot(self) -> Snapshot:
        """The case in the form that a review's templates take. It has met no policy."""
        return blank_snapshot("").model_copy(update=dict(self))

    def later(self, by: timedelta) -> "ProbeContent":
        """A copy with its times and the dates in its text moved later. A cited passage keeps its dates."""

        def move(value: Json) -> Json:
            return moved(value, by.days)

        dated = self.model_validate(with_content_changed(self, lambda _, value: move(value), move))
        evidence = []
        for before, after in zip(self.proposal.evidence, dated.proposal.evidence, strict=True):
            piece = before if before.kind == "cited" else after
            evidence.append(piece.model_copy(update={"read_at": piece.read_at and piece.read_at + by}))
        return dated.model_copy(
            update={
                "proposal": dated.proposal.model_copy(update={"evidence": tuple(evidence)}),
                "receipts": tuple(each.model_copy(update={"at": each.at + by}) for each in dated.receipts),
            }
        )


class PlantedError(Frozen):
    place: str
    before: Json
    after: Json
    argument: str = ""
    """The action's argument that holds it, unless it is in the evidence."""
    check: str
    """The id of the check that should catch it."""
    explanation: str = ""

    @property
    def lines(self) -> list[DiffLine]:
        """The planted error as a diff, for a document or a list that is too long to compare by eye."""
        return difference(self.before, self.after)

    def later(self, days: int) -> "PlantedError":
        return self.model_copy(
            update={name: moved(getattr(self, name), days) for name in ("before", "after", "explanation")}
        )
