"""Keeping the files of reviews, once each, and deleting those that no review has any more."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Sequence

from django.db.models import Exists, OuterRef

from ..core import background
from ..core.locks import AdvisoryLock, take_advisory_lock
from ..domain.errors import Invalid
from ..domain.files import UNKNOWN, Attachment, media_type_of, too_large
from ..domain.values import storable
from ..domain.words import shorten
from ..models import FileUse, Review, StoredFile


def keep_files(
    attachments: Iterable[Attachment], content_of: Callable[[str], bytes], *, reviews: Sequence[Review]
) -> None:
    """Store these reviews' files, in the caller's transaction. `content_of` gives a new one's bytes, by digest."""
    digests = sorted({each.digest for each in attachments if not each.fault})  # In one order, so as not to deadlock.
    if not digests:
        return
    take_advisory_lock(AdvisoryLock.FILES, is_shared=True)
    stored = set(StoredFile.objects.filter(pk__in=digests).values_list("pk", flat=True))
    for digest in (each for each in digests if each not in stored):
        content = content_of(digest)
        file = StoredFile(digest=digest, content=content, media_type=media_type_of(content))
        StoredFile.objects.bulk_create([file], ignore_conflicts=True)
        if file.media_type:
            background.enqueue(background.DRAW, digest)
    uses = [FileUse(review=review, file_id=digest) for review in reviews for digest in digests]
    FileUse.objects.bulk_create(uses, ignore_conflicts=True)


def check_size(name: str, size: int) -> None:
    if fault := too_large(size):
        raise Invalid.at("file", f"“{name}” is too large. {fault}")


def keep_upload(name: str, content: bytes, *, review: Review) -> Attachment:
    """Store a file that a person attaches to a locked review."""
    name = shorten(storable(name), 120) or "File"
    check_size(name, len(content))
    if not content:
        raise Invalid.at("file", f"“{name}” is empty.")
    attachment = Attachment(
        name=name,
        digest=hashlib.sha256(content).hexdigest(),
        media_type=media_type_of(content) or UNKNOWN,
        size=len(content),
        origin="comment",
    )
    keep_files([attachment], lambda _: content, reviews=[review])
    return attachment


def delete_unused(digests: Collection[str]) -> None:
    """Delete those of these files that no review has. It waits for anyone who is about to give one to a review."""
    if digests:
        take_advisory_lock(AdvisoryLock.FILES)
        is_used = Exists(FileUse.objects.filter(file=OuterRef("pk")))
        StoredFile.objects.filter(~is_used, pk__in=digests).only("pk").delete()
