"""What a probe's case stores: the review that it shows, and the error planted in it."""

from datetime import timedelta
from typing import ClassVar

from .content import Classified
from .differences import DiffLine, difference
from .proposals import Frozen, Proposal
from .snapshots import EarlierReceipt, Message, Snapshot
from .values import Json


class ProbeContent(Frozen):
    """A review as its agent made it, before any policy had seen it."""

    classified: ClassVar[Classified] = Classified(
        content=("proposal", "conversation", "receipts"), not_content=("earlier_messages", "steps")
    )

    proposal: Proposal
    conversation: tuple[Message, ...] = ()
    earlier_messages: int = 0
    steps: tuple[str, ...] = ()
    receipts: tuple[EarlierReceipt, ...] = ()

    @classmethod
    def of(cls, snapshot: Snapshot, subject: str = "") -> "ProbeContent":
        proposal = snapshot.asked.model_copy(update={"subject": subject})
        return cls(**{name: getattr(snapshot, name) for name in cls.model_fields} | {"proposal": proposal})

    def later(self, by: timedelta) -> "ProbeContent":
        """A copy with its time fields moved later. A date inside a text stays."""
        evidence = [
            piece.model_copy(update={"read_at": piece.read_at and piece.read_at + by})
            for piece in self.proposal.evidence
        ]
        return self.model_copy(
            update={
                "proposal": self.proposal.model_copy(update={"evidence": tuple(evidence)}),
                "receipts": tuple(each.model_copy(update={"at": each.at + by}) for each in self.receipts),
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
