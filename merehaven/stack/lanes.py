"""Celery's threads pool with a lane for each task, so that long runs cannot keep deliveries waiting."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery.concurrency.base import apply_target
from celery.concurrency.thread import ApplyResult, TaskPool  # type: ignore[attr-defined]


class Lanes(TaskPool):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lanes: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(self.limit))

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
        return ApplyResult(self._lanes[task_name].submit(apply_target, target, args, kwargs, callback, accept_callback))

    def on_stop(self) -> None:
        for wait in (False, True):
            for lane in self._lanes.values():
                lane.shutdown(wait=wait, cancel_futures=True)
        super().on_stop()
