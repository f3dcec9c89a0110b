"""Keeping every kind of user at work at a steady pace, each on a thread of its own."""

import itertools
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from . import work

_REJECT_ONE_IN = 5
_STREAMS = 5


class Load:
    def __init__(self, accounts: work.Accounts, *, every: float, callers: int) -> None:
        """Each agent starts a thread, and has one decided, `every` so many seconds."""
        self.errors = 0
        self._is_over = threading.Event()
        self._repeat(partial(work.send_invoice, accounts), every=every)
        self._repeat(partial(work.look_around, accounts), every=4 * every)
        # These wait for their decisions, so the reviewers set their pace.
        for _ in range(_STREAMS):
            self._repeat(partial(work.follow_transfer, accounts), every=1)
        for _ in range(callers):
            self._repeat(partial(work.ask_for_refund, accounts), every=1)
            time.sleep(0.1)
        for agent in work.AGENTS:
            self._repeat(_reviewer_of(agent, accounts), every=every)

    def stop(self) -> None:
        self._is_over.set()

    def _repeat(self, job: Callable[[], object], *, every: float) -> None:
        def loop() -> None:
            next_at = time.monotonic()
            while not self._is_over.wait(max(0, next_at - time.monotonic())):
                next_at = time.monotonic() + every
                try:
                    job()
                except Exception as error:
                    if not self._is_over.is_set():
                        self.errors += 1
                        print(repr(error), file=sys.stderr, flush=True)

        threading.Thread(target=loop, daemon=True).start()


def _reviewer_of(agent: str, accounts: work.Accounts) -> Callable[[], object]:
    turns = itertools.count(1)
    return lambda: work.review_one(accounts, agent, rejects=next(turns) % _REJECT_ONE_IN == 0)
