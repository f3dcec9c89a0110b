from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.domain.amounts import UnreadableNumber, format_money, parse_number
from reviews.domain.schemas import read_money


@pytest.mark.parametrize(
    ("typed", "currency", "expected"),
    [
        ("£1,250.5", "GBP", "1250.50"),
        (" 1250 ", "GBP", "1250.00"),
        ("1\u00a0250.50 gbp", "GBP", "1250.50"),
        ("CHF 1’250", "CHF", "1250.00"),
        (".5", "GBP", "0.50"),
        ("$12.", "USD", "12.00"),
        ("￥１，２５０", "JPY", "1250"),
        ("1.250", "KWD", "1.250"),
        (19.99, "GBP", "19.99"),
    ],
)
def test_an_amount_is_read_as_it_was_typed(typed, currency, expected):
    assert read_money(typed, {"currency": currency}) == expected


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("1.250", "“1.250” is ambiguous: it could mean 1250 or 1.25"),
        ("12,50", "“12,50” is ambiguous"),
        ("1.250,50", "“1.250,50” is ambiguous"),
        ("0,250", "“0,250” is ambiguous"),
        ("€5", "“€5” is not in GBP"),
        ("50p", "“50p” is not a number"),
        ("1e3", "is not a number"),
        ("10²", "is not a number"),
        ("NaN", "is not a number"),
        ("", "is not a number"),
        (True, "must be an amount"),
        ("0.005", "more decimal places than GBP"),
        ("−5", "more than zero"),
        ("2000.01", "£2,000.01 is more than the £2,000.00 allowed"),
        ("9" * 30, "too many digits"),
    ],
)
def test_a_doubtful_amount_is_refused_by_name(typed, cause):
    with pytest.raises(UnreadableNumber, match=cause):
        read_money(typed, {"currency": "GBP", "maximum": "2000"})


@pytest.mark.parametrize(("typed", "expected"), [("US$5", "5"), ("-€5", "-5"), ("1.250", "1.25")])
def test_a_plain_number_may_carry_any_currency_sign(typed, expected):
    assert parse_number(typed) == Decimal(expected)


@pytest.mark.parametrize("typed", ["5k€", "2M$", "50¢", "5%", "(80)"])
def test_a_mark_that_changes_the_number_is_never_dropped(typed):
    with pytest.raises(UnreadableNumber, match="Write it in full"):
        parse_number(typed)


@given(st.decimals("0.01", "1e12", places=2), st.sampled_from(["GBP", "USD", "EUR", "CHF", "CAD", "INR"]))
def test_an_amount_as_shown_can_be_typed_back(amount, currency):
    assert Decimal(read_money(format_money(amount, currency), {"currency": currency})) == amount
