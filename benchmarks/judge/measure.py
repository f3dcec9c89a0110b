"""The benchmark's steps, each through the real operations: ask, decide, score, draw, rate and report."""

import json
import time
from pathlib import Path
from typing import Any
from uuid import UUID

from django.utils import timezone

from reviews.accounts.people import save_account
from reviews.accounts.teams import ensure_team
from reviews.connections.external import send_request
from reviews.domain.decisions import Submission
from reviews.domain.proposals import DecisionType
from reviews.domain.requests import Question
from reviews.judge.agreement import length_bias
from reviews.judge.configure import fingerprint_of, save_judge, switch_on
from reviews.judge.queries.judges import outcomes
from reviews.judge.queries.trust import pair_in, ratings_that_count, trust_of
from reviews.judge.rate import draw_proposal, rate
from reviews.judge.score import score_some
from reviews.models import GENERAL, ActorType, Agent, Judge, Person, Review
from reviews.queue.claim import claim
from reviews.queue.decide import decide
from reviews.threads.requests.ask import NewRequest

PROPOSALS = [json.loads(line) for line in Path(__file__).with_name("proposals.jsonl").read_text().splitlines()]
CRITERIA = [
    ("Grounded", "Does the bank’s record support every fact in the reply?"),
    ("Courteous", "Is the reply polite and considerate to the customer?"),
]


def measure(model: str, url: str, api_key_variable: str) -> None:
    admin, reviewer, service = (_person(role) for role in ("admin", "reviewer", "service"))
    references = {_reviewed(number, each, service, reviewer): each["ratings"] for number, each in enumerate(PROPOSALS)}
    agent_id = Agent.objects.get(name="replies").pk
    where = {"model": model, "url": url, "api_key_variable": api_key_variable}
    judge = save_judge(agent_id=agent_id, criteria=CRITERIA, **where, by=admin, now=timezone.now())
    judge = switch_on(agent_id=agent_id, seen=fingerprint_of(judge), by=admin, now=timezone.now())
    began = time.monotonic()
    while score_some(judge, clock=timezone.now):
        pass
    seconds = time.monotonic() - began
    while drawn := draw_proposal(agent_id=agent_id, by=reviewer, now=timezone.now()):
        rate(rating_id=drawn.pk, ratings=references[drawn.score.review_id], by=reviewer, now=timezone.now())
    _report(Judge.objects.get(pk=judge.pk), seconds)


def _person(role: str) -> Person:
    now = timezone.now()
    team = ensure_team(GENERAL, by=ActorType.OPERATOR, now=now)
    return save_account(Person(username=role, role=role), teams=[team], password=None, by=ActorType.OPERATOR, now=now)


def _reviewed(number: int, proposal: dict[str, Any], service: Person, reviewer: Person) -> UUID:
    """Ask as the stock middleware does, and close the review so that it can be rated. The judge sees no decision."""
    payload = {
        "action_requests": [{"name": "send_reply", "args": {"text": proposal["reply"]}}],
        "review_configs": [{"action_name": "send_reply", "allowed_decisions": ["approve", "reject"]}],
    }
    messages = [
        {"type": "human", "content": proposal["message"]},
        {"type": "tool", "name": "bank_record", "content": proposal["record"]},
    ]
    asked = NewRequest(key=str(number), question=Question(payload=payload, messages=messages))
    request, _ = send_request(agent_name="replies", asked=asked, by=service, now=timezone.now())
    review = Review.objects.get(pause__thread=request.thread_id)
    token = claim(review_id=review.pk, by=reviewer, now=timezone.now()).token
    rejection = Submission(type=DecisionType.REJECT, message="It is only a benchmark.")
    decide(review_id=review.pk, token=token, submission=rejection, by=reviewer, now=timezone.now())
    return review.pk


def _report(judge: Judge, seconds: float) -> None:
    now = timezone.now()
    trust = trust_of(judge, now=now)
    print(f"{len(PROPOSALS)} proposals in {seconds:.0f} s: {outcomes(judge, now=now)} {judge.fault}")
    for each in trust.criteria:
        kappa = f"kappa {each.kappa.value:.2f} ({each.kappa.low:.2f} to {each.kappa.high:.2f})"
        print(f"{each.name}: {kappa}; mean score {each.judges_mean:.1f}, mean reference {each.peoples_mean:.1f}")
    if bias := length_bias([pair_in(each) for each in ratings_that_count(judge, now=now)]):
        print(f"Points for twice the length: {bias.value:+.2f} ({bias.low:+.2f} to {bias.high:+.2f})")
    print("Trusted." if trust.is_trusted else f"Not trusted. {trust.shortfall}")
