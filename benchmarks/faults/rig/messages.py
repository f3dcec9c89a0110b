"""A broker that loses some of the messages about threads, and repeats others."""

import time
from typing import Any

from celery import Celery

from reviews.operations.doorbell import DELIVER, RUN

from ..faults import Fault, Kind
from ..switchboard import Switchboard
from .dice import comes_up


def install() -> None:
    send, board = Celery.send_task, Switchboard.inherited()

    def send_badly(app: Any, name: str, args: Any = None, *more: Any, **options: Any) -> Any:
        if name in (RUN, DELIVER):
            at = time.time()
            if comes_up(Kind.DROPPED):
                return board.report(Fault(Kind.DROPPED, at, args[0]))
            if comes_up(Kind.DUPLICATED):
                for _ in range(2):
                    send(app, name, args, *more, **options)
                return board.report(Fault(Kind.DUPLICATED, at, args[0]))
        return send(app, name, args, *more, **options)

    Celery.send_task = send_badly  # type: ignore[method-assign,assignment]
