"""For one control, a guard that does not record which steps have begun."""

from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from reviews.runtime.hosted import thread as hosted_thread

from ..shared_files import Safeguard, SharedFiles


def install() -> None:
    save_note = vars(hosted_thread)["save_note"]
    files = SharedFiles.from_environment()

    def save_forgetfully(*args: Any) -> Future[None]:
        *place, note = args
        if files.orders().removed == Safeguard.RECORD:
            note = replace(note, begun=None)
        saved: Future[None] = save_note(*place, note)
        return saved

    vars(hosted_thread)["save_note"] = save_forgetfully
