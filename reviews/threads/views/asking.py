"""What a pause asks, read as a review would read it. A fork has no review to show that."""

from dataclasses import dataclass

from ...dialects import read_interrupt
from ...domain.files import without_files
from ...domain.snapshots import Snapshot, blank_snapshot
from ...domain.threads import Interrupt
from ...domain.values import Json
from ...models import Pause


@dataclass(frozen=True)
class Asking:
    snapshots: list[Snapshot]
    """One for each proposal, holding nothing else."""
    payload: Json


def asking_of(pause: Pause) -> Asking:
    payload = without_files(pause.payload)
    if payload is None:  # It was too large to keep, or has been erased.
        return Asking([], None)
    _, proposals = read_interrupt(Interrupt(pause.interrupt_id, payload, pause.node), pause.answer_mapping)
    snapshots = [blank_snapshot(each.title).model_copy(update={"proposal": each}) for each in proposals]
    return Asking(snapshots, payload)
