"""The figures of docs/reference/releases.md. Set CANARY_RUNS and CANARY_QUICK_RUNS for more runs, and pass -s."""

import os
from collections import defaultdict
from statistics import median

import pytest
from langgraph.types import interrupt

from reviews.core.rates import Rate
from reviews.models import Canary
from reviews.threads.advance import advance

from ..graphs.outside import chain
from .conftest import Payables
from .simulation import cases, rolled_back_at

pytestmark = pytest.mark.slow
RUNS = int(os.environ.get("CANARY_RUNS", "1"))
QUICK_RUNS = int(os.environ.get("CANARY_QUICK_RUNS", "2000"))
PAY = {
    "action_requests": [{"name": "pay", "args": {}}],
    "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "reject"]}],
}
ASKING = chain(("ask", lambda state: {"log": [interrupt(PAY)]}))


def report(what, endings):
    found = [each for each in endings if each]
    rate = Rate(len(found), len(endings))
    print(f"\n{what}: rolled back in {rate}, {rate.share:.1%}, at a median of {median(found or [0])} decisions")
    return rate.share


def through_the_operations(world, stream):
    decisions = 0
    for subject, is_candidate, is_overridden in stream:
        thread = world.start("payables", subject=subject, run=False)
        advance(thread_id=thread.pk)
        assert (thread.version == "2") == is_candidate
        world.decide(world.review(thread), "reject" if is_overridden else "approve", deliver=False)
        decisions += is_candidate
        if Canary.objects.filter(agent=thread.agent_id, status="rolled_back").exists():
            return decisions
    return None


@pytest.fixture(scope="module")
def endings():
    """By the candidate's rate: how each run through the real operations ended."""
    yield (found := defaultdict(list))
    for rate, each in found.items():
        report(f"Real operations, at 25%, {rate:.0%} overridden", each)


@pytest.mark.parametrize("rate", [0.2, 0.1] if RUNS > 1 else [0.2])
@pytest.mark.parametrize("seed", range(RUNS))
def test_the_real_operations_roll_back_at_the_same_decision_as_the_test_alone(world, endings, rate, seed):
    world.host("payables", ASKING)
    world.host("payables", ASKING, version="2")
    Payables(world).step(5, 25)
    stream = list(cases(seed, 25, rate, is_hashed=True))
    endings[rate].append(through_the_operations(world, stream))
    assert endings[rate][-1] == rolled_back_at(stream)


@pytest.mark.parametrize(("percent", "least"), [(5, 0.9), (25, 0.9), (50, 0.88)])
def test_a_doubled_override_rate_is_nearly_always_caught(percent, least):
    endings = [rolled_back_at(cases(seed, percent, 0.2)) for seed in range(QUICK_RUNS)]
    assert report(f"Doubled, at {percent}%", endings) >= least


@pytest.mark.parametrize("percent", [5, 25, 50])
def test_an_equal_candidate_is_seldom_rolled_back(percent):
    endings = [rolled_back_at(cases(seed, percent, 0.1)) for seed in range(QUICK_RUNS)]
    assert report(f"Equal, at {percent}%", endings) < 0.05


def test_looking_for_five_times_as_long_hardly_adds_to_the_false_alarms():
    endings = [rolled_back_at(cases(seed, 50, 0.1, decisions=1500)) for seed in range(QUICK_RUNS // 10)]
    assert report("Equal, at 50%, for 1,500 decisions", endings) < 0.07
