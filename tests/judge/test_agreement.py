"""Seeded simulations of the measure of agreement, looked at after every rating."""

from random import Random

import pytest

from reviews.judge.agreement import FEWEST_RATINGS, Pair, length_bias, trust_in

SCALE = range(1, 6)
PEOPLE = {"even": (1, 1, 1, 1, 1), "skewed": (5, 7, 13, 30, 45), "nearly_all_fives": (4, 0, 0, 2, 94)}
AT_RANDOM = {
    "uniform": lambda dice, weights: dice.choice(SCALE),
    "like_people": lambda dice, weights: dice.choices(SCALE, weights)[0],
    "constant": lambda dice, weights: 5,
}


def pair(score, rating, length=100):
    return Pair({"Sound": score}, {"Sound": rating}, length)


def good_pairs(dice, count):
    """It matches people 70% of the time, and is otherwise a point out."""
    ratings = dice.choices(SCALE, PEOPLE["skewed"], k=count)
    return [pair(min(5, max(1, each + dice.choices((-1, 0, 1), (15, 70, 15))[0])), each) for each in ratings]


def first_trusted(pairs):
    return next((count for count in range(FEWEST_RATINGS, len(pairs) + 1) if trust_in(pairs[:count]).is_trusted), None)


@pytest.mark.parametrize("runs", [1, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("people", PEOPLE)
@pytest.mark.parametrize("judge", AT_RANDOM)
def test_a_judge_that_scores_at_random_is_never_trusted(judge, people, runs):
    dice = Random(f"{judge} {people}")
    for _ in range(runs):
        ratings = dice.choices(SCALE, PEOPLE[people], k=250)
        assert first_trusted([pair(AT_RANDOM[judge](dice, PEOPLE[people]), each) for each in ratings]) is None


@pytest.mark.slow
def test_a_good_judge_is_trusted_within_a_hundred_ratings_and_never_before_fifty():
    dice = Random(1)
    for _ in range(100):
        pairs = good_pairs(dice, 100)
        assert first_trusted(pairs)
        assert not trust_in(pairs[: FEWEST_RATINGS - 1]).is_trusted


@pytest.mark.slow
def test_a_trusted_judge_that_turns_random_loses_its_trust():
    dice = Random(2)
    took = []
    for _ in range(100):
        pairs = good_pairs(dice, 200)
        assert trust_in(pairs).is_trusted
        pairs += [pair(*dice.choices(SCALE, PEOPLE["skewed"], k=2)) for _ in range(200)]
        took.append(next(count for count in range(200) if not trust_in(pairs[: 200 + count]).is_trusted))
    assert sum(count <= 30 for count in took) >= 95
    assert max(took) <= 60


@pytest.mark.slow
def test_a_judge_just_at_the_bar_is_seldom_trusted():
    """It copies people 40% of the time and guesses otherwise, so its true kappa is 0.4."""
    dice = Random(3)

    def run():
        draws = (dice.choices(SCALE, PEOPLE["skewed"], k=2) for _ in range(250))
        return first_trusted([pair(rating if dice.random() < 0.4 else guess, rating) for rating, guess in draws])

    assert sum(run() is not None for _ in range(200)) <= 10


def test_kappa_is_one_less_the_squared_gap_over_that_of_chance():
    # The mean squared gap is 4/3. Between all nine pairings it is (0+4+4 + 4+0+0 + 16+4+4)/9 = 4.
    (found,) = trust_in([pair(1, 1), pair(3, 3), pair(5, 3)] * 4).criteria
    assert found.kappa.value == pytest.approx(2 / 3)
    assert found.kappa.low < found.kappa.value < found.kappa.high


def test_agreeing_that_everything_is_perfect_earns_no_trust():
    assert not trust_in([pair(5, 5)] * 200).is_trusted


def test_every_criterion_must_agree():
    pairs = [Pair(each.scores | {"Kind": 3}, each.ratings | {"Kind": 4}, 1) for each in good_pairs(Random(4), 200)]
    assert trust_in(pairs).shortfall == "On “Kind”, its agreement may be below 0.4."


def test_a_liking_for_long_text_counts_only_beyond_peoples_own():
    sizes = [1, 2, 3, 4] * 15
    shared = length_bias([pair(size, size, 50 * 2**size) for size in sizes])
    its_own = length_bias([pair(size, 3, 50 * 2**size) for size in sizes])
    assert shared.low <= 0 <= shared.high
    assert its_own.low == pytest.approx(1)
    assert length_bias([pair(3, 3)] * 60) is None
