"""A broker that loses some of the messages about threads, and repeats others."""

import time
from typing import Any

from celery import Celery

from reviews.core.background import DELIVER, RUN

from ..faults import Fault, Kind
from ..shared_files import SharedFiles
from .chance import should_fire


def install() -> None:
    send = Celery.send_task
    files = SharedFiles.from_environment()

    def send_badly(app: Any, name: str, args: Any = None, *more: Any, **options: Any) -> Any:
        if name in (RUN, DELIVER):
            at = time.time()
            about = args[-1]  # The thread or, in the sweeper's messages, only its agent.
            if should_fire(Kind.DROPPED):
                return files.report(Fault(Kind.DROPPED, at, about))
            if should_fire(Kind.DUPLICATED):
                for _ in range(2):
                    send(app, name, args, *more, **options)
                return files.report(Fault(Kind.DUPLICATED, at, about))
        return send(app, name, args, *more, **options)

    Celery.send_task = send_badly  # type: ignore[method-assign,assignment]
