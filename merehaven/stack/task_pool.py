"""A Celery pool with separate threads for each task, so that a slow kind cannot keep another waiting."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery.concurrency.base import apply_target
from celery.concurrency.thread import ApplyResult, TaskPool  # type: ignore[attr-defined]

from reviews.notifications.senders import wait_for_senders
from reviews.threads.dispatch import dispatcher


class PerTaskPool(TaskPool):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._executors: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(self.limit))

    def on_apply(
        self,
        target: Callable[..., Any],
        args: tuple[Any, ...] | None = None,
        kwargs: dict[str, Any] | None = None,
        callback: Callable[..., Any] | None = None,
        accept_callback: Callable[..., Any] | None = None,
        **_: Any,
    ) -> ApplyResult:
        executor = self._executors[args[0] if args else ""]
        return ApplyResult(executor.submit(apply_target, target, args, kwargs, callback, accept_callback))

    def on_stop(self) -> None:
        for wait in (False, True):
            for executor in self._executors.values():
                executor.shutdown(wait=wait, cancel_futures=True)
        dispatcher().wait_for_runs()
        wait_for_senders()
        super().on_stop()
