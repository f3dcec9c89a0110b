"""Keeping everyone at work: callers start cases, reviewers decide them, and a manager settles what is left."""

import random
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import cycle

from . import callers, reviewer
from .kinds import Way
from .manager import Manager
from .record import Case, Record
from .site import Site

_OPEN_REVIEWS = "SELECT id::text FROM reviews_review WHERE status = 'open'"
_UNFINISHED = """
    SELECT thread.id::text, agent.name, status, trouble, cause FROM reviews_thread thread
    JOIN reviews_agent agent ON agent.id = agent_id WHERE status NOT IN ('finished', 'cancelled')
"""
_REST_SECONDS = 240
"""Work that takes longer, with nothing broken, is taken to be stuck."""


class Office:
    def __init__(self, site: Site, record: Record, rng: random.Random) -> None:
        self.site = site
        self.record = record
        self.manager: Manager | None = None
        self.is_all_running = True
        self._rng = rng
        self._starting: dict[str, Way] = {}
        self._taking_up = threading.Lock()
        self._taken_up: set[str] = set()
        self._stuck: set[str] = set()

    @contextmanager
    def staffed(self) -> Iterator[None]:
        with self._repeating(self._take_up_reviews), self._repeating(self._manage):
            yield

    @contextmanager
    def reviews_held(self) -> Iterator[None]:
        with self._taking_up:
            yield

    @contextmanager
    def busy(self, dialects: Mapping[Way, Sequence[str]], *, at_once: int, is_troubled: bool) -> Iterator[None]:
        """Keep about so many cases under way for each of these ways in. Each way takes its dialects in turn."""
        turns = {way: cycle(names) for way, names in dialects.items()}

        def top_up() -> None:
            agents = [agent for _, agent, _, trouble, _ in self.site.database.rows(_UNFINISHED) if not trouble]
            for way in turns:
                if self._has_room(way, sum(agent.startswith(way) for agent in agents), at_once):
                    self.start(Case.at_random(way, next(turns[way]), self._rng, is_troubled=is_troubled))

        with self._repeating(top_up):
            yield

    def _has_room(self, way: Way, threads: int, at_once: int) -> bool:
        starting = list(self._starting.values()).count(way)
        if way is Way.MCP:  # A call lasts until its end, even while it waits for a manager.
            return threads < at_once and starting < 3 * at_once
        return threads + starting < at_once

    def start(self, case: Case) -> None:
        def start() -> None:
            callers.start(case, self.site, self.record)
            del self._starting[case.name]

        self._starting[case.name] = case.way
        callers.enter(case, self.site, self.record)
        self._in_background(start)

    def come_to_rest(self) -> None:
        """Wait until every thread has ended. Any that does not is a surprise."""
        give_up_at = time.monotonic() + _REST_SECONDS
        quiet_looks = 0
        while quiet_looks < 4:
            left = {row[0]: row for row in self.site.database.rows(_UNFINISHED)} | dict(self._starting)
            left = {name: row for name, row in left.items() if name not in self._stuck}
            quiet_looks = 0 if left else quiet_looks + 1
            if time.monotonic() > give_up_at:
                self._stuck |= left.keys()
                self.record.surprises += [f"{name} never came to rest: {row}" for name, row in left.items()]
            time.sleep(0.5)

    def _take_up_reviews(self) -> None:
        with self._taking_up:
            reviews = self.site.database.rows(_OPEN_REVIEWS)
        for (review_id,) in reviews:
            if review_id not in self._taken_up:
                self._taken_up.add(review_id)
                self._in_background(partial(self._review, review_id))

    def _review(self, review_id: str) -> None:
        reviewer.review(review_id, self.site, self.record)
        time.sleep(3)  # If it is still open after that, it gets another look.
        self._taken_up.discard(review_id)

    def _manage(self) -> None:
        if self.manager:
            self.manager.look(is_all_running=self.is_all_running)

    def _in_background(self, job: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=self._noting_surprises, args=[job], daemon=True)
        thread.start()
        return thread

    def _noting_surprises(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self.record.surprises.append(repr(error))
            print(repr(error), file=sys.stderr, flush=True)

    @contextmanager
    def _repeating(self, job: Callable[[], None]) -> Iterator[None]:
        is_over = threading.Event()

        def repeat() -> None:
            while not is_over.wait(0.4):
                self._noting_surprises(job)

        thread = self._in_background(repeat)
        try:
            yield
        finally:
            is_over.set()
            thread.join(5)
