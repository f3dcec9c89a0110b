"""A Celery pool with separate threads for each task, so that long runs cannot keep deliveries waiting."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery.concurrency.base import apply_target
from celery.concurrency.thread import ApplyResult, TaskPool  # type: ignore[attr-defined]

from reviews.core.background import DELIVER
from reviews.notifications.senders import wait_for_senders

# A delivery runs its graph on to the next pause, so it can be long too. Those behind it then take spare threads.
_PATIENCE_SECONDS = 2
_WITH_SPARES = 4


class PerTaskPool(TaskPool):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._executors: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(self.limit))
        self._executors[DELIVER] = ThreadPoolExecutor(_WITH_SPARES * self.limit)
        self._turns = threading.Semaphore(self.limit)

    def on_apply(
        self,
        target: Callable[..., Any],
        args: tuple[Any, ...] | None = None,
        kwargs: dict[str, Any] | None = None,
        callback: Callable[..., Any] | None = None,
        accept_callback: Callable[..., Any] | None = None,
        **_: Any,
    ) -> ApplyResult:
        task_name = args[0] if args else ""
        apply: Callable[..., None] = self._in_turn if task_name == DELIVER else apply_target
        return ApplyResult(self._executors[task_name].submit(apply, target, args, kwargs, callback, accept_callback))

    def _in_turn(self, *task: Any) -> None:
        has_turn = self._turns.acquire(timeout=_PATIENCE_SECONDS)
        try:
            apply_target(*task)
        finally:
            if has_turn:
                self._turns.release()

    def on_stop(self) -> None:
        for wait in (False, True):
            for executor in self._executors.values():
                executor.shutdown(wait=wait, cancel_futures=True)
        wait_for_senders()
        super().on_stop()
