"""Pictures of a file's pages. Each is drawn once, in a process of its own, and then kept."""

import json
import logging
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from django.db import IntegrityError, transaction

from ..domain.errors import NotVisible
from ..domain.values import JsonObject
from ..models import PagePicture, StoredFile

_PROGRAM = Path(__file__).with_name("draw_page.py")
_SECONDS = 20
_UNKNOWN = "It is not a PDF or a picture of a kind that Merehaven can draw."
_TOO_MUCH = "Drawing it needs too much time or memory."
_NOT_NOW = "It could not be drawn just now. Try again."
# The first two come from the limit on its time, and the others from a library that has run out of memory.
_FILES_FAULT = (signal.SIGXCPU, signal.SIGKILL, signal.SIGABRT, signal.SIGSEGV, signal.SIGTRAP, signal.SIGILL)

logger = logging.getLogger(__name__)


def page_picture(digest: str, number: int) -> PagePicture:
    """A page of a stored file, or else a row whose `fault` says why not. Its `picture` is read when it is used."""
    kept = PagePicture.objects.filter(file=digest, number=number).defer("picture", "file__content")
    if found := kept.select_related("file").first():
        return found
    file = StoredFile.objects.filter(pk=digest).defer("content").first()
    if file is None:
        raise NotVisible("That file has been erased.")
    if not file.media_type:
        return PagePicture(file=file, number=number, fault=_UNKNOWN)
    pages = page_picture(digest, 1).file.pages if number > 1 else 1
    if not 1 <= number <= (pages or 1):
        raise NotVisible(f"That file has no page {number}.")
    report, picture = _draw(file, number)
    file.pages = report.pop("pages", file.pages)
    drawn = PagePicture(file=file, number=number, picture=picture, **report)
    if drawn.fault != _NOT_NOW:
        # Someone else may have drawn it, or erased the file, meanwhile.
        with suppress(IntegrityError), transaction.atomic():
            StoredFile.objects.filter(pk=digest).update(pages=file.pages)
            drawn.save()
    return drawn


def _draw(file: StoredFile, number: int) -> tuple[JsonObject, bytes]:
    command = [sys.executable, "-P", str(_PROGRAM), file.media_type, str(number)]
    try:
        done = subprocess.run(command, input=bytes(file.content), capture_output=True, env={}, timeout=_SECONDS)
    except subprocess.TimeoutExpired:  # The machine is busy. A file that is to blame runs out of processor time first.
        return {"fault": _NOT_NOW}, b""
    if -done.returncode in _FILES_FAULT:
        return {"fault": _TOO_MUCH}, b""
    if done.returncode:
        logger.warning("The program that draws pages ended with code %s.", done.returncode)
        return {"fault": _NOT_NOW}, b""
    report, _, picture = done.stdout.partition(b"\n")
    return json.loads(report), picture
