from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum

import pytest
from hypothesis import given
from pydantic import BaseModel

from reviews.domain.errors import Invalid
from reviews.domain.values import parse_json, require_exact, restore, same, to_json

from ..strategies import python_values


class Locker(BaseModel):
    keys: int
    fee: Decimal


@dataclass
class Visit:
    on: date


class Tier(Enum):
    GOLD = "gold"
    TIN = "tin"


class Mute:
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("19.90"), "19.90"),
        (datetime(2031, 1, 31, 9, 30, tzinfo=UTC), "2031-01-31T09:30:00+00:00"),
        (Locker(keys=2, fee=Decimal("1.50")), {"keys": 2, "fee": "1.50"}),
        (Visit(date(2031, 1, 31)), {"on": "2031-01-31"}),
        (Tier.GOLD, "gold"),
        ({"b", "a"}, ["a", "b"]),
        ("a\0b\ud800", "a␀b\\ud800"),
        ([float("nan"), float("-inf")], ["NaN", "-Infinity"]),
        ([2**53 - 1, 2**53], [9007199254740991, "9007199254740992"]),
        ({1: "a", "1": "b"}, {"1": "a", "1′": "b"}),
        (b"\xff", "base64:/w=="),
        (Mute(), "(a Mute that cannot be shown)"),
    ],
)
def test_an_awkward_value_becomes_json_that_reads_as_the_original(value, expected):
    assert to_json(value) == expected


@pytest.mark.parametrize(
    ("edited", "original", "expected"),
    [
        ("7.50", Decimal(1), Decimal("7.50")),
        (15, 1.5, 15.0),
        (str(2**70), 2**60, 2**70),
        ("tin", Tier.GOLD, Tier.TIN),
        ({"keys": 2, "fee": "3"}, Locker(keys=2, fee=Decimal(1)), Locker(keys=2, fee=Decimal(3))),
        ({"on": "2031-02-01"}, Visit(date(2031, 1, 31)), Visit(date(2031, 2, 1))),
        ({"1": "b", "new": 0}, {1: "a"}, {1: "b", "new": 0}),
        (["a␀b"], ["gone", "a\0b"], ["a\0b"]),
        ([1, 3], (1, 2), (1, 3)),
        (["b"], {"a"}, {"b"}),
    ],
)
def test_an_edit_goes_back_in_the_agents_own_types(edited, original, expected):
    assert repr(restore(edited, original)) == repr(expected)


@given(python_values)
def test_any_value_becomes_storable_and_comes_back_itself(value):
    require_exact(shown := to_json(value), field="value")
    assert restore(shown, value) is value


def test_one_is_one_point_zero_but_not_true():
    assert (same({"a": [1]}, {"a": [1.0]}), same([1], [True])) == (True, False)


@pytest.mark.parametrize(("value", "cause"), [({"\0": 1}, "NUL"), ([2**53], "too large"), (float("inf"), "not finite")])
def test_a_callers_inexact_json_is_refused(value, cause):
    with pytest.raises(Invalid, match=cause):
        require_exact(value, field="input")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"a": 1, "a": 2}', "“a” appears twice"), ("NaN", "NaN is not"), ('"a', "starting at line 1, column 1")],
)
def test_parsing_names_the_fault(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_json(text)
