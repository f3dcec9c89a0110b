"""Many callers wait on requests at once: what that costs the queue page, and how soon each hears of its decision."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from merehaven.stack.limits import allow_many_files

from ..stack import Stack
from .client import Client, timing
from .outside import inside
from .results import Result, percentile

_WAIT_SECONDS = 55
"""As the client's."""
_PAYLOAD = {
    "action_requests": [{"name": "pay", "args": {"supplier": "Acme"}}],
    "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "reject"]}],
}


class _Callers:
    """One thread and one connection for each request."""

    def __init__(self, url: str, token: str, requests: list[Any]) -> None:
        self._url = url
        self._token = token
        self._requests = requests
        self.heard_at: dict[str, float] = {}
        self.has_heard = {request["thread"]: threading.Event() for request in requests}

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Have every caller wait. Their waits end at different times, as real ones do."""
        is_over = threading.Event()
        with ThreadPoolExecutor(len(self._requests)) as pool:
            calls = []
            for number, request in enumerate(self._requests, 1):
                first_wait = _WAIT_SECONDS * number / len(self._requests)
                calls.append(pool.submit(self._wait, request, first_wait, is_over))
                time.sleep(0.008)
            time.sleep(2)
            try:
                yield
            finally:
                is_over.set()
        for call in calls:
            call.result()

    def _wait(self, request: Any, wait: float, is_over: threading.Event) -> None:
        client = Client.with_token(self._url, self._token)
        while not is_over.is_set():
            if client.get(f"/api/v1/requests/{request['id']}/?wait={wait:.2f}")["status"] == "decided":
                self.heard_at[request["thread"]] = time.perf_counter()
                self.has_heard[request["thread"]].set()
                return
            wait = _WAIT_SECONDS


def _time_queue(browser: Client, samples: int) -> list[float]:
    times: list[float] = []
    for _ in range(samples):
        with timing(times):
            browser.send("GET", "/queue/")
    return times


def _time_decisions(manager: Client, callers: _Callers, samples: int) -> list[float]:
    """Milliseconds from sending each decision until its caller has heard."""
    times = []
    for _ in range(samples):
        review = manager.post("/api/v1/reviews/claim-next/")
        checklist = {check["id"]: "yes" for check in review["checklist"]}
        body = {"claim": review["claim"]["token"], "type": "approve", "checklist": checklist}
        began = time.perf_counter()
        manager.post(f"/api/v1/reviews/{review['id']}/decision/", body)
        if not callers.has_heard[review["thread"]].wait(30):
            raise RuntimeError("A caller never heard of its decision.")
        times.append(1000 * (callers.heard_at[review["thread"]] - began))
    return times


def measure(*, callers: int, samples: int) -> Iterator[Result]:
    allow_many_files()
    with Stack() as stack:
        stack.start().command("user", "manager", "--role", "manager")  # That makes the team General.
        staff = inside(stack, "staff", "1")
        token = staff["tokens"]["service"]
        service = Client.with_token(stack.url, token)
        manager = Client.with_token(stack.url, staff["tokens"]["manager"])
        browser = Client(stack.url, {"Cookie": staff["cookies"]["reviewer-0"]})
        # Those who hear leave, so there are enough for the stated number to wait to the end.
        bodies = ({"agent": "payments", "key": str(n), "payload": _PAYLOAD} for n in range(callers + samples))
        crowd = _Callers(stack.url, token, [service.post("/api/v1/requests/", body) for body in bodies])
        _time_queue(browser, 10)
        idle = _time_queue(browser, samples // 2)
        with crowd.waiting():
            loaded = _time_queue(browser, samples)
            heard = _time_decisions(manager, crowd, samples)
        idle += _time_queue(browser, samples // 2)
    for percent in (50, 95):
        name = f"The queue page while {callers:,} callers wait, beside idle, p{percent}"
        yield Result(name, percentile(loaded, percent), percentile(idle, percent), "ms", most=1.5)
    yield Result("From sending a decision until its caller hears, p50", percentile(heard, 50), None, "ms")
    yield Result("The same, p95", percentile(heard, 95), None, "ms", most=250)
