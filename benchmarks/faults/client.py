"""Seeing threads through by the HTTP API, as a service and its reviewers would, and recording what is acknowledged."""

import http.client
import json
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from ..stack import Reply
from .manager import settle_one_step
from .record import Acknowledged, Job, Json, Record, Script, Unexpected, Work
from .scripts.invoices import Invoices
from .site import Site

TIMEOUT_SECONDS = 120
"""Work that takes longer is taken to be stuck."""


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Client:
    site: Site
    ends_at: float
    record: Record = field(default_factory=Record)
    deciding: threading.Event = field(default_factory=threading.Event)
    """Set whenever a decision is about to be sent."""

    @property
    def timeout(self) -> float:
        """How long to wait. Almost nothing once the run is out of time, or each step would wait for a dead stack."""
        return max(1, min(TIMEOUT_SECONDS, self.ends_at - time.monotonic()))

    def run(self, script: Script) -> None:
        with self._noting_refusals():
            self.finish(self.start(script))

    def start(self, script: Script) -> Job:
        sent_at = time.time()
        body = {"agent": script.agent, "input": script.input}
        job = Job(script, self._call("sandbox", "threads/", body, key=str(uuid4()))["id"])
        self._expect(job, sent_at)
        self.record.jobs.append(job)
        return job

    def finish(self, job: Job, *, turns: float = math.inf) -> None:
        """Answer until nothing is left to answer, or the thread has had so many decisions and is at rest again."""
        while self.settle(job) and len(job.decisions) < turns and self.answer(job):
            pass

    def settle(self, job: Job) -> bool:
        """Wait for the thread to come to rest, giving any findings that it needs. True if it waits for a decision."""
        with self._noting_refusals(), _noting_surprises(job):
            while not job.surprise and job.work[-1].done.wait(self.timeout):
                status = job.work[-1].status
                if status != "failed" or not isinstance(job.script, Invoices):
                    return status == "waiting"
                finding = settle_one_step(job, job.script, self.site, self._retry)
                self._expect(job, finding.sent_at)
        return False

    def answer(self, job: Job) -> bool:
        """Send the thread's next decision, and do not wait for its delivery. False if none could be sent."""
        with self._noting_refusals(), _noting_surprises(job):
            if reviews := self._call("manager1", f"reviews/?status=open&thread={job.thread}")["results"]:
                self._decide(job, *job.script.answer(reviews, len(job.decisions)))
                return True
        return False

    def _decide(self, job: Job, review: Json, decision: Json) -> None:
        name = f"reviewer{review['approvals'] + 1}"
        path = f"reviews/{review['id']}"
        token = self._call(name, f"{path}/claim/", {})["claim"]["token"]
        body = {"claim": token, "checklist": {check["id"]: "yes" for check in review["checklist"]}, **decision}
        releases = decision.get("args") or review["action"]["args"] if decision["type"] in ("approve", "edit") else None
        reference = review["action"]["args"].get("reference", "") if review["action"] else ""
        sent_at = time.time()
        self.deciding.set()
        made = self._call(name, f"{path}/decision/", body)
        job.decisions.append(
            Acknowledged(made["id"], made["receipt"], review["id"], made["final"], releases, sent_at, reference)
        )
        self._expect(job, sent_at)

    def _expect(self, job: Job, sent_at: float) -> None:
        job.work.append(work := Work(sent_at, acknowledged_at=time.time()))
        self.site.watcher.expect(job.thread, work)

    def _call(self, name: str, path: str, body: Json | None = None, *, key: str = "") -> Any:
        headers = self.site.headers(name) | ({"Idempotency-Key": key} if key else {})
        data = None if body is None else json.dumps(body).encode()
        return self._retry(path, lambda: self.site.stack.request(f"/api/v1/{path}", body=data, headers=headers)).json()

    def _retry(self, path: str, send: Callable[[], Reply]) -> Reply:
        """Send the same request again until it is answered, which the product says is safe."""
        give_up_at = time.monotonic() + self.timeout
        while time.monotonic() < give_up_at:
            try:
                reply = send()
            except (OSError, http.client.HTTPException):
                self.record.retries["no reply"] += 1
            else:
                if reply.status < 300:
                    return reply
                if reply.status < 500:
                    raise Refused(f"{path} gave {reply.status}: {reply.text}")
                self.record.retries[f"status {reply.status}"] += 1
            time.sleep(0.3)
        raise Refused(f"{path} was not answered in time.")

    @contextmanager
    def _noting_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refused as refusal:
            self.record.refusals.append(str(refusal))


@contextmanager
def _noting_surprises(job: Job) -> Iterator[None]:
    try:
        yield
    except Unexpected as surprise:
        job.surprise = str(surprise)
