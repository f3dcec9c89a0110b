"""Seeded canaries: the same stream of cases can go through the real operations, or through the test alone."""

from itertools import count
from random import Random

from reviews.core.rates import Rate
from reviews.releases.choosing import place_of
from reviews.releases.sequential import FOR_OVERRIDES, Sides

USUAL = 0.1
DECISIONS = 300


def cases(seed, percent, rate, *, decisions=DECISIONS, is_hashed=False):
    """Yield a subject, whether it goes to the candidate, and whether it is overridden.

    Unless `is_hashed`, dice stand in for the hash, which is ten times as quick.
    """
    dice = Random(seed)
    for number in count():
        subject = f"CUS-{seed}-{number}"
        place = place_of(subject, agent_name="payables", candidate_name="2") if is_hashed else dice.random() * 100
        is_candidate = place < percent
        yield subject, is_candidate, dice.random() < (rate if is_candidate else USUAL)
        decisions -= is_candidate
        if not decisions:
            return


def rolled_back_at(stream):
    """How many of the candidate's decisions it takes, by the test alone, or None."""
    counts = {False: [0, 0], True: [0, 0]}
    for _, is_candidate, is_overridden in stream:
        counts[is_candidate][0] += is_overridden
        counts[is_candidate][1] += 1
        sides = Sides(stable=Rate(*counts[False]), candidate=Rate(*counts[True]))
        if is_candidate and is_overridden and FOR_OVERRIDES.is_met_by(FOR_OVERRIDES.log_evidence([sides])):
            return counts[True][1]
    return None
