"""The HTTP API, as another program uses it."""

import base64
import json
from io import StringIO

from django.core.management import call_command
from django.utils import timezone

from reviews.accounts.people import revoke_token
from reviews.models import Claim, Decision, Receipt, Review, Run, Thread, Token
from tests.world import OPERATOR, Api, refund_thread, refunds_paid

INPUT = {"customer_id": "CUS-0000001", "message": "Charged twice for invoice 4471"}
YES = {"customer": "yes", "records": "yes", "amount": "yes"}
ARGS = {"amount": "40", "invoice": "4471", "customer": "CUS-0000001"}


def stored():
    return [model.objects.count() for model in (Thread, Run, Decision, Receipt)], list(Claim.objects.values())


def assert_problem(reply, status, words):
    assert (reply.status_code, reply["Content-Type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert words in reply.json()["detail"]


def test_a_thread_goes_from_start_to_receipts(bank):
    service, reviewer, auditor = map(bank.api, (bank.service, bank.reviewer, bank.auditor))
    started = service.post("threads/", {"agent": "refunds", "input": INPUT})
    thread = started.json()["id"]
    assert (started.status_code, started.json()["status"]) == (202, "queued")
    bank.work()

    review = reviewer.post("reviews/claim-next/").json()
    assert (review["thread"], review["action"]["args"]["amount"]) == (None, "80.00")
    assert reviewer.post("reviews/claim-next/").status_code == 204
    body = {"claim": review["claim"]["token"], "type": "edit", "checklist": YES, "args": ARGS, "message": "Half."}
    first, again, other = (
        reviewer.post(f"reviews/{review['id']}/decision/", body | more) for more in ({}, {}, {"message": "x"})
    )
    assert [reply.status_code for reply in (first, again, other)] == [201, 200, 409]
    assert first.json() == again.json()
    bank.work()

    after = reviewer.get(f"reviews/{review['id']}/").json()
    assert (after["status"], after["thread"], after["delivery"]) == ("decided", thread, "applied")
    messages = service.get(f"threads/{thread}/").json()["values"]["messages"]
    assert [(message["type"], "£40.00" in message["content"]) for message in messages] == [
        ("human", False),
        ("ai", True),
    ]
    receipts = auditor.get("receipts/", thread=thread).json()["results"]
    assert [(receipt["kind"], receipt["actor"]) for receipt in receipts] == [
        ("decision", "reviewer1"),
        ("delivery", "system"),
        ("effect", "agent"),
        ("outcome", "agent"),
    ]
    assert refunds_paid() == ["40.00"]


def test_an_idempotency_key_starts_one_thread(bank):
    service, body, key = bank.api(bank.service), {"agent": "refunds", "input": INPUT}, {"idempotency-key": "k"}
    assert service.post("threads/", body, **key).json()["id"] == service.post("threads/", body, **key).json()["id"]
    assert_problem(service.post("threads/", body | {"subject": "other"}, **key), 409, "different request")
    assert Thread.objects.count() == 1


def start_body(**changes):
    return json.dumps({"agent": "refunds", "input": INPUT} | changes)


BAD_STARTS = [
    ("{", 400, "not valid JSON"),
    ("[]", 400, "must be a JSON object"),
    (b"\xff\xfe", 400, "not UTF-8"),
    ("", 400, "required"),
    ('{"agent": "a", "agent": "b"}', 400, "appears twice"),
    ('{"agent": "question", "input": {"n": NaN}}', 400, "NaN"),
    ('{"agent": "question", "input": {"n": 1e999}}', 400, "not finite"),
    ('{"agent": "question", "input": {"n": ' + "9" * 5000 + "}}", 400, "not valid JSON"),
    ('{"agent": "question", "input": ' + "[" * 100_000, 400, "nested"),
    ('{"agent": "question", "input": ' + '{"a":' * 40 + "1" + "}" * 41, 400, "nested"),
    (start_body(input=INPUT | {"message": "x" * 1_100_000}), 413, "larger than 1,000,000 bytes"),
    (start_body(input=INPUT | {"message": "a\0b"}), 400, "NUL"),
    (start_body(input=INPUT | {"message": "\ud800"}), 400, "broken Unicode"),
    (start_body(input=INPUT | {"receipts": []}), 400, "reserved"),
    (start_body(input=INPUT | {"approval": {}}), 400, "reserved"),
    (start_body(input={"message": "Hi"}), 400, "Customer id is required"),
    (start_body(agent="question", input="text"), 400, "must be an object"),
    (start_body(agent="nobody"), 400, "The agents are"),
    (start_body(agent="a\0"), 400, "Null characters"),
    (start_body(agent=7), 400, "must be text"),
    (start_body(requested_by="ghost"), 400, "account’s name"),
    (start_body(requestedBy="reviewer1"), 400, "no field “requestedBy”"),
    (start_body(**{"\ud800": 1}), 400, "no field"),
]


def test_a_bad_start_is_refused_with_its_cause_and_changes_nothing(bank):
    bank.host("question")
    service = bank.api(bank.service)
    before = stored()
    for body, status, words in BAD_STARTS:
        assert_problem(service.post("threads/", body), status, words)
    assert stored() == before


BAD_DECISIONS = [
    ({"type": "pay"}, 400, "not a valid choice"),
    ({"checklist": {}}, 400, "Answer the check"),
    ({"checklist": YES | {"records": "no"}}, 400, "cannot be approved"),
    ({"checklist": YES | {"records": "na"}}, 400, "with yes or no"),
    ({"checklist": YES | {"extra": "yes"}}, 400, "not on this review’s checklist"),
    ({"checklist": ["yes"]}, 400, "dictionary"),
    ({"args": ARGS}, 400, "Only an edit takes"),
    ({"type": "edit", "args": ARGS}, 400, "says why"),
    ({"type": "edit", "message": "m"}, 400, "needs “args”"),
    ({"type": "edit", "message": "m", "args": ARGS | {"amount": "161"}}, 400, "more than the £160.00"),
    ({"type": "edit", "message": "m", "args": ARGS | {"amount": True}}, 400, "must be an amount"),
    ({"type": "edit", "message": "m", "args": {"amount": "4"}}, 400, "Invoice cannot be changed"),
    ({"type": "edit", "message": "m", "args": ARGS | {"\ud800": 1}}, 400, "broken Unicode"),
    ({"type": "reject"}, 400, "says why"),
    ({"type": "reject", "message": "m", "reason": "Bored"}, 400, "The reason must be"),
    ({"type": "reject", "message": "m" * 10_001}, 400, "longer than"),
    ({"type": "respond"}, 400, "Write your response"),
    ({"type": "respond", "value": {"a": 1}}, 400, "must be text"),
    ({"claim": "nonsense"}, 409, "not the token"),
]


def test_a_bad_decision_is_refused_with_its_cause_and_changes_nothing(bank):
    review, reviewer = bank.review(refund_thread(bank)), bank.api(bank.reviewer)
    good = {"claim": str(bank.claim(review).token), "type": "approve", "checklist": YES}
    before = stored()
    for change, status, words in BAD_DECISIONS:
        assert_problem(reviewer.post(f"reviews/{review.pk}/decision/", json.dumps(good | change)), status, words)
    assert stored() == before
    assert reviewer.post(f"reviews/{review.pk}/decision/", good).status_code == 201


def test_a_decision_that_the_action_does_not_allow_is_refused(world):
    review = world.review(world.start("per_call"), "Text customer")
    body = {"claim": str(world.claim(review).token), "type": "respond", "message": "Sent"}
    assert_problem(world.api(world.reviewer).post(f"reviews/{review.pk}/decision/", body), 400, "approve or reject")


def test_a_claim_is_renewed_released_escalated_and_reassigned(world):
    path = f"reviews/{world.review(world.start('question')).pk}"
    one, two, manager = map(world.api, (world.reviewer, world.other_reviewer, world.manager))
    token = one.post(f"{path}/claim/").json()["claim"]["token"]
    assert one.post(f"{path}/claim/").json()["claim"]["token"] == token
    assert_problem(two.post(f"{path}/claim/"), 409, "reviewer1 holds")
    assert_problem(two.post(f"{path}/release/", {"claim": token}), 409, "reviewer1 has")
    assert one.post(f"{path}/release/", {"claim": token}).status_code == 200

    token = two.post(f"{path}/claim/").json()["claim"]["token"]
    assert two.post(f"{path}/escalate/", {"claim": token}).json()["escalated"] is True
    assert_problem(
        manager.post(f"{path}/reassign/", {"person": "manager1", "team": "General", "message": "m"}), 400, "either"
    )
    assert manager.post(f"{path}/reassign/", {"person": "reviewer1", "message": "m"}).json()["assignee"] == "reviewer1"


def test_cursors_page_through_every_review_once(world):
    for _ in range(3):
        world.start("parallel")
    reviewer = world.api(world.reviewer)
    page, seen = reviewer.get("reviews/", limit=4, status="open").json(), []
    while seen.extend(review["reference"] for review in page["results"]) or page["next"]:
        page = reviewer.client.get(page["next"]).json()
    assert (len(seen), seen) == (9, [str(review) for review in Review.objects.order_by("number")])
    for query in ({"cursor": "junk"}, {"status": "lost"}, {"thread": "x"}, {"limit": 0}):
        assert reviewer.get("reviews/", **query).status_code == 400


def test_only_a_live_token_is_let_in(world):
    reviewer = world.api(world.reviewer)
    assert reviewer.get("reviews/").status_code == 200
    assert Token.objects.get().hash not in reviewer.client.defaults["HTTP_AUTHORIZATION"]
    revoke_token(token_id=Token.objects.get().pk, by=OPERATOR, now=timezone.now())
    for caller in (reviewer, Api(""), Api("wrong")):
        assert_problem(caller.get("reviews/"), 401, "oken")
    assert_problem(reviewer.get("nothing/"), 404, "no such address")


def test_the_openapi_schema_is_valid_and_has_every_route(world):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=StringIO())
    paths = Api("").get("schema/").json()["paths"]
    assert {"/api/v1/threads/", "/api/v1/reviews/{id}/decision/", "/api/v1/receipts/"} <= paths.keys()


def test_a_number_that_would_change_on_its_way_is_refused(world):
    world.host("question")
    reply = world.api(world.service).post("threads/", '{"agent": "question", "input": {"log": [12345678901234567.89]}}')
    assert_problem(reply, 400, "12345678901234567.89 has too many digits")


def test_a_cursor_with_an_outlandish_time_is_no_server_error(world):
    api = world.api(world.reviewer)
    for time, status in (("2030-01-01T00:00:00+23:59", 200), ("0001-01-01T00:00:00+23:00", 400)):
        cursor = base64.urlsafe_b64encode(json.dumps(["0", "0", "0", time, "1"]).encode()).decode()
        assert api.get("reviews/", cursor=cursor).status_code == status
