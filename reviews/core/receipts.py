"""Writing a receipt. Writers take no shared lock, so they never wait for each other."""

import secrets
from datetime import datetime
from uuid import UUID, uuid4

from django.db import transaction

from ..domain.values import JsonObject, canonical, to_json
from ..models import (
    ActorType,
    Details,
    Erased,
    Person,
    Policy,
    Receipt,
    ReceiptKind,
    Review,
    Thread,
    Uncounted,
    Unsealed,
)
from . import receipt_facts
from .receipt_format import Body, commitment, receipt_hash

Actor = Person | ActorType

_COUNTED = (ReceiptKind.DECISION, ReceiptKind.OUTCOME, ReceiptKind.OPINION, ReceiptKind.ASSIGNMENT)
"""The kinds that can change a dashboard's figures."""


def append(
    kind: ReceiptKind,
    summary: str,
    details: JsonObject,
    *,
    by: Actor,
    at: datetime,
    thread: Thread | None = None,
    review: Review | None = None,
    policy: Policy | None = None,
    agent_id: UUID | None = None,
    parent: Receipt | None = None,
    receipt_id: UUID | None = None,
) -> Receipt:
    """Write a receipt in the caller's transaction, so that a change and its receipt commit together."""
    assert transaction.get_connection().in_atomic_block, "a receipt belongs in its change's transaction"
    # An erasure's own details are kept for good, so they must not name the customer.
    if kind is not ReceiptKind.ERASURE and (found := receipt_facts.about(thread=thread, review=review, parent=parent)):
        details = details | {"about": found}
    details = to_json({"summary": summary} | details)
    salt = secrets.token_bytes(32)
    content = canonical(details)
    policy = policy or (review.policy if review else None)
    about = review or thread or policy
    thread_id = thread.pk if thread else None
    if not thread and review and review.pause:
        thread_id = review.pause.thread_id
    body = Body(
        id=receipt_id or uuid4(),
        kind=kind.value,
        at=at,
        actor_type=ActorType.PERSON.value if isinstance(by, Person) else by.value,
        actor=by.pk if isinstance(by, Person) else None,
        agent=about.agent_id if about else agent_id,
        thread=thread_id,
        review=review.pk if review else None,
        policy=policy.number if policy else None,
        parent=receipt_hash(bytes(parent.body)).hex() if parent else None,
        result=receipt_facts.result_in(kind.value, details),
        commitment=commitment(salt, content),
    )
    receipt = Receipt.objects.create(
        id=body.id,
        body=body.encode(),
        kind=body.kind,
        at=at,
        actor_type=body.actor_type,
        actor=by if isinstance(by, Person) else None,
        agent_id=body.agent,
        thread_id=body.thread,
        review_id=body.review,
        parent=parent,
        policy=body.policy,
        result=body.result,
    )
    Details.objects.create(receipt=receipt, salt=salt, body=content, **receipt_facts.columns_in(details))
    Unsealed.objects.create(receipt=receipt)
    if review and kind in _COUNTED:
        Uncounted.objects.create(review_id=review.pk)
    if kind is ReceiptKind.ERASURE:
        named = (Erased(receipt_id=erased, by=receipt) for erased in details["receipts"])
        Erased.objects.bulk_create(named, batch_size=5000, ignore_conflicts=True)
    return receipt
