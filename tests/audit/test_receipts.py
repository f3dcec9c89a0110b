"""The stored form of receipts, and what the database itself refuses."""

import hashlib
import hmac
import json
from datetime import UTC, datetime
from uuid import UUID

import pytest
from django.db import DatabaseError, connection

from reviews.core.receipt_format import Body
from reviews.models import Decision, Details
from tests.world import refund_thread


@pytest.fixture
def paid(bank):
    thread = refund_thread(bank)
    bank.decide(bank.review(thread), "approve", message="Imogen is right.")
    return {receipt.kind: receipt for receipt in thread.receipts.all()}


def test_version_one_of_the_format_is_these_exact_bytes():
    ids = {name: UUID(int=number) for number, name in enumerate(["id", "actor", "agent", "thread"], 1)}
    body = Body(
        kind="decision",
        at=datetime(2030, 1, 2, 3, 4, 5, 6, UTC),
        actor_type="person",
        review=None,
        policy=7,
        parent=None,
        result="edit",
        commitment="ab",
        **ids,
    )
    zeros = "00000000-0000-0000-0000-00000000000"
    assert body.encode().decode() == (
        f'{{"actor":{{"id":"{zeros}2","type":"person"}},"agent":"{zeros}3","at":"2030-01-02T03:04:05.000006Z",'
        f'"commitment":"ab","id":"{zeros}1","kind":"decision","parent":null,"policy":7,'
        '"result":"edit","review":null,'
        f'"thread":"{zeros}4","v":1}}'
    )


def test_each_receipt_commits_to_its_details_and_names_its_parent(paid):
    bodies = {kind: json.loads(bytes(receipt.body)) for kind, receipt in paid.items()}
    for kind, parent in [("delivery", "decision"), ("effect", "decision"), ("outcome", "effect")]:
        assert bodies[kind]["parent"] == hashlib.sha256(b"\0" + bytes(paid[parent].body)).hexdigest()
    for kind, receipt in paid.items():
        salt, details = bytes(receipt.details.salt), bytes(receipt.details.body)
        assert (len(salt), bodies[kind]["commitment"]) == (32, hmac.new(salt, details, "sha256").hexdigest())
    assert paid["decision"].content["shown"] == paid["decision"].review.frozen


def test_immutable_rows_hold_no_content_and_outlive_their_details(bank, paid):
    immutable = str(list(Decision.objects.values())) + str([bytes(receipt.body) for receipt in paid.values()])
    assert not [word for word in ("Imogen", "CUS-", "80.00", "reviewer1") if word in immutable]
    Details.objects.filter(receipt__in=paid.values()).delete()
    assert "Details missing" in bank.browser(bank.auditor).get(f"/receipts/{paid['decision'].pk}/").text


FORBIDDEN = {
    "UPDATE reviews_receipt SET kind = 'x'": "Cannot update or delete",
    "DELETE FROM reviews_receipt": "Cannot update or delete",
    "TRUNCATE reviews_receipt CASCADE": "Cannot truncate",
    "UPDATE reviews_details SET body = ''": "Cannot update",
    "UPDATE reviews_decision SET type = 'reject'": "Cannot update or delete",
    "UPDATE reviews_policy SET mapping = '{}'": "Cannot update or delete",
    "UPDATE reviews_review SET frozen = '{}'": "Cannot update",
    "UPDATE reviews_review SET status = 'open'": "Invalid transition",
    "UPDATE reviews_pause SET status = 'ready'": "Invalid transition",
    "UPDATE reviews_pause SET digest = ''": "Cannot update",
    """INSERT INTO reviews_claim (review_id, person_id, token, claimed_at, expires_at, ended_by)
       SELECT review_id, person_id, gen_random_uuid(), now(), now(), '' FROM reviews_claim, generate_series(1, 2)
    """: "one_live_claim",
}


def test_the_database_refuses_what_would_break_an_invariant(paid):
    for statement, refusal in FORBIDDEN.items():
        with pytest.raises(DatabaseError, match=refusal), connection.cursor() as cursor:
            cursor.execute(statement)
    first = Decision.objects.get()
    with pytest.raises(DatabaseError, match="one_final_decision"):
        Decision.objects.create(review=first.review, type="reject", receipt=paid["effect"], decided_at=first.decided_at)
