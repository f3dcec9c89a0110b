"""Seeing threads through by the HTTP API, as a service and its reviewers would, and recording what is acknowledged."""

import http.client
import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from ..stack import Reply
from .invoices import Invoices
from .manager import settle_one_step
from .record import Acknowledged, Errand, Json, Record, Script, Unexpected, Work
from .site import Site

PATIENCE_SECONDS = 120
"""Work that takes longer is taken to be stuck."""

Around = Callable[[Errand, int], AbstractContextManager[object]]


class Refused(Exception):
    pass


@dataclass(frozen=True)
class Clerk:
    site: Site
    ends_at: float
    record: Record = field(default_factory=Record)
    deciding: threading.Event = field(default_factory=threading.Event)
    """Set whenever a decision is about to be sent."""

    @property
    def patience(self) -> float:
        """Almost none once the run is out of time, or a dead stack would be waited for at every remaining step."""
        return max(1, min(PATIENCE_SECONDS, self.ends_at - time.monotonic()))

    def run(self, script: Script) -> None:
        with self._noting_refusals():
            self.finish(self.start(script))

    def start(self, script: Script) -> Errand:
        sent_at, body = time.time(), {"agent": script.agent, "input": script.input}
        errand = Errand(script, self._call("sandbox", "threads/", body, key=str(uuid4()))["id"])
        self._expect(errand, sent_at)
        self.record.errands.append(errand)
        return errand

    def finish(self, errand: Errand, around: Around = lambda *_: nullcontext()) -> None:
        """Answer until nothing is left to answer. Each decision is sent inside `around`, which is told the turn."""
        with self._noting_refusals():
            try:
                while errand.work[-1].done.wait(self.patience) and self._take_turn(errand, around):
                    pass
            except Unexpected as surprise:
                errand.surprise = str(surprise)

    def _take_turn(self, errand: Errand, around: Around) -> bool:
        """Give a thread at rest the decision or the finding that it waits for. False if it waits for neither."""
        status = errand.work[-1].status
        if status == "failed" and isinstance(errand.script, Invoices):
            finding = settle_one_step(errand, errand.script, self.site, self._insist)
            self._expect(errand, finding.sent_at)
            return True
        if status != "waiting":
            return False
        reviews = self._call("manager1", f"reviews/?status=open&thread={errand.thread}")["results"]
        if not reviews:
            return False
        review, decision = errand.script.answer(reviews, len(errand.decisions))
        self._decide(errand, review, decision, around)
        return True

    def _decide(self, errand: Errand, review: Json, decision: Json, around: Around) -> None:
        name, path = f"reviewer{review['approvals'] + 1}", f"reviews/{review['id']}"
        token = self._call(name, f"{path}/claim/", {})["claim"]["token"]
        body = {"claim": token, "checklist": {check["id"]: "yes" for check in review["checklist"]}, **decision}
        releases = decision.get("args") or review["action"]["args"] if decision["type"] in ("approve", "edit") else None
        reference = review["action"]["args"].get("reference", "") if review["action"] else ""
        with around(errand, len(errand.decisions)):
            sent_at = time.time()
            self.deciding.set()
            made = self._call(name, f"{path}/decision/", body)
            errand.decisions.append(
                Acknowledged(made["id"], made["receipt"], review["id"], made["final"], releases, sent_at, reference)
            )
            self._expect(errand, sent_at)

    def _expect(self, errand: Errand, sent_at: float) -> None:
        errand.work.append(work := Work(sent_at, acknowledged_at=time.time()))
        self.site.watcher.expect(errand.thread, work)

    def _call(self, name: str, path: str, body: Json | None = None, *, key: str = "") -> Any:
        headers = self.site.headers(name) | ({"Idempotency-Key": key} if key else {})
        data = None if body is None else json.dumps(body).encode()
        return self._insist(path, lambda: self.site.stack.request(f"/api/v1/{path}", body=data, headers=headers)).json()

    def _insist(self, path: str, send: Callable[[], Reply]) -> Reply:
        """Send the same request again until it is answered, which the product says is safe."""
        give_up_at = time.monotonic() + self.patience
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
