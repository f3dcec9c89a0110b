"""An `up` whose children are rigged too, and which adds a second worker when the harness asks."""

import threading
import time
from typing import Any

from merehaven.stack import children, up

from ..shared_files import SECOND_WORKER, SharedFiles


def install() -> None:
    children.ENTRY = ["-m", __package__]
    supervise = up._supervise

    def supervise_one_more(running: Any, *more: Any) -> None:
        threading.Thread(target=_add_worker_when_asked, args=[running], daemon=True).start()
        supervise(running, *more)

    up._supervise = supervise_one_more  # type: ignore[assignment]


def _add_worker_when_asked(running: list[children.Child]) -> None:
    while not SharedFiles.from_environment().get(SECOND_WORKER):
        time.sleep(0.1)
    running.append(children.Child("worker", f"--grace={children.GRACE_SECONDS}"))
