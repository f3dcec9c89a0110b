"""A review's attachments, and what its viewer shows of one."""

import mimetypes
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from ..domain.files import EXTENSIONS, PDF, Attachment
from ..models import PagePicture, Receipt, ReceiptKind


@dataclass(frozen=True)
class Viewer:
    """One page of one of several files."""

    review_id: UUID
    files: Sequence[Attachment]
    file: Attachment
    page: PagePicture | None
    """None if it has yet to be drawn, or the file was not kept."""

    @property
    def fault(self) -> str:
        return self.file.fault or (self.page.fault if self.page else "")

    @property
    def pages(self) -> int:
        return (self.page.file.pages or 1) if self.page else 1


def in_viewing_order(attachments: Iterable[Attachment]) -> list[Attachment]:
    """Documents, then pictures, then what cannot be shown."""

    def place(file: Attachment) -> tuple[bool, bool, bool]:
        return bool(file.fault), file.media_type not in EXTENSIONS, file.media_type != PDF

    return sorted(attachments, key=place)


def first_view(review_id: UUID, attachments: Sequence[Attachment]) -> Viewer | None:
    """The viewer as a review opens with it. It draws nothing, so that no file can keep the page waiting."""
    if not attachments:
        return None
    files = in_viewing_order(attachments)
    drawn = PagePicture.objects.filter(file=files[0].digest, number=1).select_related("file")
    return Viewer(review_id, files, files[0], drawn.defer("picture", "file__content").first())


def attached_to(receipts: Iterable[Receipt]) -> list[Attachment]:
    """The files that people attached to the comments among these receipts."""
    comments = (receipt.content or {} for receipt in receipts if receipt.kind == ReceiptKind.COMMENT)
    return [Attachment.model_validate(each) for comment in comments for each in comment.get("attachments", ())]


def download_name(attachment: Attachment) -> str:
    """A name to save it under. One that we can draw ends as its bytes say, whatever the agent called it."""
    name = "".join(char if char.isprintable() and char not in '\\/:*?"<>|' else "_" for char in attachment.name)
    extension = EXTENSIONS.get(attachment.media_type, "")
    has_it = mimetypes.guess_type(name)[0] == attachment.media_type
    return name if has_it else name + extension
