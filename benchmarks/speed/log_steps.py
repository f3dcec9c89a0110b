"""A log of any size, and the steps that are timed on it. Its receipts are copies of one real refund's four."""

import json
import random
import secrets
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from django.db import connection, transaction
from django.utils import timezone

from agents import demo, scenarios
from merehaven.schema import set_up_database
from reviews.audit.check_log import check_log
from reviews.audit.export import Download, export_csv, export_pack
from reviews.audit.seal import seal
from reviews.audit.searches import Search
from reviews.connections.register import register_hosted
from reviews.core.receipt_facts import columns_in
from reviews.core.receipt_format import Body, commitment, receipt_hash
from reviews.domain.decisions import Submission
from reviews.domain.proposals import DecisionType
from reviews.models import Person, Receipt, Review
from reviews.queue.claim import claim
from reviews.queue.decide import decide
from reviews.runtime.agents import close_runtimes
from reviews.threads.advance import advance

from .staff import take_on

_BATCH = 5000
_YEAR = timedelta(days=365)
_TABLES = (
    "receipt (id, body, kind, at, actor_type, actor_id, agent_id, review_id, parent_id, policy, result)",
    "details (receipt_id, salt, body, customer, amount, currency)",
    "unsealed (receipt_id)",
)


def run(step: str, *arguments: str) -> float:
    """Returns its seconds."""

    def auditor() -> Person:
        return Person.objects.get(username="auditor")

    steps: dict[str, Callable[..., object]] = {
        "fill": _fill,
        "vacuum": lambda: connection.cursor().execute("VACUUM ANALYZE"),
        "seal": lambda: seal(now=timezone.now()),
        "pack": lambda path: _save(export_pack(search=Search(), by=auditor(), now=timezone.now()), path),
        "csv": lambda path: _save(export_csv(search=Search(), by=auditor(), now=timezone.now()), path),
        "check": _check,
    }
    began = time.monotonic()
    steps[step](*arguments)
    return time.monotonic() - began


def _save(download: Download, path: str) -> None:
    with Path(path).open("wb") as file:
        file.writelines(download.chunks)


def _check() -> None:
    if (found := check_log(clock=timezone.now)).fault_count:
        raise RuntimeError(f"The self-check found faults: {found.faults}")


def _pay_a_refund() -> Review:
    set_up_database(thoroughly=True)
    demo.register(now=timezone.now())
    register_hosted(now=timezone.now())
    take_on("1")
    service, reviewer = (Person.objects.get(username=name) for name in ("service", "reviewer-0"))
    thread = scenarios.play(next(iter(scenarios.CASES)), by=service, now=timezone.now())
    review = Review.objects.get(pause__thread=thread)
    approval = Submission(type=DecisionType.APPROVE, checklist={each.id: "yes" for each in review.current.checklist})
    token = claim(review_id=review.pk, by=reviewer, now=timezone.now()).token
    decide(review_id=review.pk, token=token, submission=approval, by=reviewer, now=timezone.now())
    advance(thread_id=thread.pk)
    close_runtimes()
    return Review.objects.get(pk=review.pk)


def _fill(receipts: str) -> None:
    review = _pay_a_refund()
    dice = random.Random(1)
    start = timezone.now() - _YEAR
    originals = list(review.receipts.order_by("sequence"))
    assert [each.kind for each in originals] == ["decision", "delivery", "effect", "outcome"]
    cases = int(receipts) // len(originals)
    for first in range(0, cases, _BATCH):
        ids = {uuid4(): start + _YEAR * number / cases for number in range(first, min(first + _BATCH, cases))}
        _store(review, list(ids), [row for each, at in ids.items() for row in _case(originals, each, at, dice)])
    connection.cursor().execute("VACUUM ANALYZE")


def _case(originals: Sequence[Receipt], review_id: UUID, at: datetime, dice: random.Random) -> list[tuple[Any, ...]]:
    """For each receipt, a row of each table."""
    about = {
        "customer": f"CUS-{dice.randrange(50_000):07}",
        "amount": f"{dice.expovariate(0.01):.2f}",
        "currency": "GBP",
    }
    rows: list[tuple[Any, ...]] = []
    copies: dict[UUID | None, tuple[UUID, str]] = {}
    for old in originals:
        content = (old.content or {}) | {"about": about}
        salt = secrets.token_bytes(32)
        raw = json.dumps(content).encode()
        parent_id, parent_hash = copies.get(old.parent_id, (None, None))
        body = Body(
            id=uuid4(),
            kind=old.kind,
            at=at,
            actor_type=old.actor_type,
            actor=old.actor_id,
            agent=old.agent_id,
            thread=None,
            review=review_id,
            result=old.result,
            policy=old.policy,
            parent=parent_hash,
            commitment=commitment(salt, raw),
        )
        copies[old.pk] = body.id, receipt_hash(encoded := body.encode()).hex()
        who = (old.actor_type, old.actor_id, old.agent_id)
        receipt = (body.id, encoded, old.kind, at, *who, review_id, parent_id, old.policy, old.result)
        rows.append((receipt, (body.id, salt, raw, *columns_in(content).values()), (body.id,)))
    return rows


def _store(review: Review, review_ids: list[UUID], rows: Sequence[tuple[Any, ...]]) -> None:
    left_out = ("id", "number", "pause_id", "frozen", "search")
    same = ", ".join(str(field.column) for field in Review._meta.concrete_fields if field.column not in left_out)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        copies = f"SELECT unnest(%s::uuid[]), {same} FROM reviews_review WHERE id = %s"
        cursor.execute(f"INSERT INTO reviews_review (id, {same}) {copies}", [review_ids, review.pk])
        for place, table in enumerate(_TABLES):
            with cursor.copy(f"COPY reviews_{table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row[place])
