"""A judge on a stock agent, through the real operations. Only its model is made up."""

import json

import pytest
from django.utils import timezone

from reviews.judge import agreement
from reviews.judge.chat import Chat
from reviews.judge.configure import fingerprint_of, save_judge, switch_on
from reviews.judge.rate import draw_proposal, rate
from reviews.models import Agent, Judge, Review
from reviews.scheduler.judges import run_judges

from ..payer import rule
from ..requests.conftest import Caller

CRITERIA = [("Grounded", "Does the evidence support it?")]
UNUSED_ADDRESS = "http://model.invalid/v1"


def score_rule(*when, at_most=2, then="review", criterion="Grounded", **terms):
    written = rule(then, *when, **terms)
    written["when"].append({"fact": "score", "argument": criterion, "operator": "is_at_most", "value": str(at_most)})
    return written


def deserved(review):
    return review.snapshot.proposal.action.args["deserves"]


class Judged:
    """The agent `payments`. Each of its proposals says what it deserves, and by default the model agrees."""

    def __init__(self, world):
        self.world = world
        self.caller = Caller(world, world.service)
        self.sent = []
        self.reply = lambda case: json.dumps({"Grounded": case["proposal"]["action"]["args"]["deserves"]})

    @property
    def agent(self):
        return Agent.objects.get(name="payments")

    @property
    def judge(self):
        return Judge.objects.filter(is_current=True).first()

    def ask(self, deserves=1, args=None, **fields):
        payload = {
            "action_requests": [{"name": "pay", "args": {"deserves": deserves} | (args or {})}],
            "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "edit", "reject"]}],
        }
        return Review.objects.get(pause__thread=self.caller.ask(payload=payload, **fields)["thread"])

    def decided(self, deserves=1, **fields):
        review = self.ask(deserves, **fields)
        self.world.decide(review, "reject", deliver=False)
        return review

    def save(self, **changes):
        given = {"criteria": CRITERIA, "model": "openai:small", "url": UNUSED_ADDRESS, "by": self.world.admin}
        given |= {"seen": fingerprint_of(self.judge)} | changes
        return save_judge(agent_id=self.agent.pk, **given, now=timezone.now())

    def switch_on(self, **changes):
        seen = fingerprint_of(self.save(**changes))
        return switch_on(agent_id=self.agent.pk, seen=seen, by=self.world.other_admin, now=timezone.now())

    def run(self):
        while not run_judges():
            pass

    def draw(self, by=None):
        return draw_proposal(agent_id=self.agent.pk, by=by or self.world.reviewer, now=timezone.now())

    def rate_all(self, opinion=deserved):
        while drawn := self.draw():
            ratings = {"Grounded": opinion(drawn.score.review)}
            rate(rating_id=drawn.pk, ratings=ratings, by=self.world.reviewer, now=timezone.now())

    def earn_trust(self):
        self.decided(1)
        self.decided(5)
        self.switch_on()
        self.run()
        self.rate_all()


@pytest.fixture
def judged(world, monkeypatch):
    judged = Judged(world)

    def reply_to(chat, text):
        judged.sent.append(text)
        return judged.reply(json.loads(text))

    monkeypatch.setattr(Chat, "start", lambda chat: None)
    monkeypatch.setattr(Chat, "reply_to", reply_to)
    return judged


@pytest.fixture
def soon_trusted(monkeypatch):
    """Two ratings that agree are enough. `test_agreement.py` and the journey keep to the real bar."""
    monkeypatch.setattr(agreement, "FEWEST_RATINGS", 2)
    monkeypatch.setattr(agreement, "_FEWEST_TO_SHOW", 2)
    monkeypatch.setattr(agreement, "_interval", lambda cells, count: (1, 1))
