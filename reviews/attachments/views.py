"""A review's files: the viewer, the pictures of their pages, and downloading them."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from ..core.access import get_or_none, get_visible, reviews_and_probes_for
from ..domain.errors import NotVisible
from ..domain.files import UNKNOWN, Attachment
from ..domain.roles import STAFF
from ..models import Person, ReceiptKind, Review, StoredFile
from ..oversight import hooks
from ..oversight.queries.second_looks import looks_for
from ..queue.queries.progress import story
from ..web.pages import Request, page, wants_part
from .pages import page_picture
from .queries import Viewer, attached_to, download_name, in_viewing_order

# Even a browser that ignored the other headers would run nothing in it.
_NO_SCRIPT = "sandbox; default-src 'none'"


def files_open_to(viewer: Person, review_id: UUID) -> list[Attachment]:
    """The files of a review that the viewer may see: by its own page, or by a second look at it."""
    review = get_or_none(reviews_and_probes_for(viewer).filter(pk=review_id))
    if review is None:
        looked_at = looks_for(viewer).values("decision__review")
        return list(get_visible(Review.objects.filter(pk__in=looked_at), review_id).snapshot.attachments)
    if blind := hooks.blind_copy(review, viewer):
        return list(blind.snapshot.attachments)
    comments = story().filter(review=review, kind=ReceiptKind.COMMENT) if review.frozen else ()
    return [*review.snapshot.attachments, *attached_to(comments)]


def _with_digest(files: list[Attachment], digest: str) -> Attachment:
    found = next((each for each in files if each.digest == digest), None)
    if found is None:
        raise NotVisible("This review has no such file.")
    return found


def original(viewer: Person, review_id: UUID, digest: str) -> HttpResponse:
    """A file's own bytes, which a browser saves and never shows."""
    attachment = _with_digest(files_open_to(viewer, review_id), digest)
    file = None if attachment.fault else StoredFile.objects.filter(pk=digest).first()
    if file is None:
        raise NotVisible(f"That file was not kept. {attachment.fault}".strip())
    response = HttpResponse(bytes(file.content), content_type=file.media_type or UNKNOWN)
    response["Content-Disposition"] = content_disposition_header(True, download_name(attachment)) or "attachment"
    response["Content-Security-Policy"] = _NO_SCRIPT
    return response


@page(STAFF)
def viewer(request: Request, review_id: UUID, digest: str, number: int = 1) -> HttpResponse:
    files = files_open_to(request.user, review_id)
    file = _with_digest(files, digest)
    alike = [each for each in files if (each.origin == "comment") == (file.origin == "comment")]
    shown = Viewer(review_id, in_viewing_order(alike), file, None if file.fault else page_picture(digest, number))
    return render(request, f"attachments/{'viewer' if wants_part(request) else 'file'}.html", {"viewer": shown})


@page(STAFF)
def picture(request: Request, review_id: UUID, digest: str, number: int) -> HttpResponse:
    file = _with_digest(files_open_to(request.user, review_id), digest)
    drawn = None if file.fault else page_picture(digest, number)
    if drawn is None or drawn.fault:
        raise NotVisible(f"That page cannot be shown. {drawn.fault if drawn else file.fault}")
    return HttpResponse(bytes(drawn.picture), content_type="image/webp")


@page(STAFF)
def download(request: Request, review_id: UUID, digest: str) -> HttpResponse:
    return original(request.user, review_id, digest)
