from decimal import Decimal

import pytest

from reviews.domain.proposals import Action, Money, Proposal
from reviews.rules.amount_suggestions import Suggestion, suggest
from reviews.rules.numbers import is_number, numbers_of
from reviews.rules.valuation import AmountSource, undeclared_numbers, valued


def paying(args, **fields):
    return Proposal(title="Pay", allowed=("approve", "reject"), action=Action(name="pay", args=args), **fields)


@pytest.mark.parametrize(
    "value",
    [
        0,
        14175.5,
        "14175.00",
        "€14,175",
        "14.175,00 EUR",
        "EUR14175",
        "US$ 5",
        "14\u202f175 €",
        "14175 euros",
        "CHF 14'175.-",
        "£1.5m",
        "1e4",
        "(14,175.00)",
        "-€5",
        " 14175 ",
        "１４１７５",
        "14175.",
        "14175 eur",
    ],
)
def test_a_number_is_found_however_it_is_written(value):
    assert is_number(value)


@pytest.mark.parametrize(
    "value", [True, None, "", "CUS-0001", "INV4471", "A-7", "2026-03-01", "01.03.2026", "12:30", "Pay 3 people", "EUR"]
)
def test_flags_ids_dates_and_prose_are_not_numbers(value):
    assert not is_number(value)


@pytest.mark.parametrize(
    ("args", "argument", "expected"),
    [
        ({"total": "€14,175"}, "total", "14175"),
        ({"total": "14.175,00 EUR"}, "total", "14175"),
        ({"total": "14175,5"}, "total", "14175.5"),
        ({"order": {"net.total": 7}}, "order.net.total", "7"),
        ({"lines": [{"price": 4000}, {"price": "3000.50"}]}, "lines.*.price", "7000.5"),
        ({"lines": [9000, -9000]}, "lines.*", "-18000"),
        ({"lines": [{"price": 1}, {"cost": 9000}]}, "lines.*.price", None),
        ({"lines": []}, "lines.*", None),
        ({"total": "14.175"}, "total", None),
        ({"total": "$14,175"}, "total", None),
        ({"total": "14k"}, "total", None),
    ],
)
def test_a_declared_amount_is_read_or_said_to_be_unreadable(args, argument, expected):
    found = valued(paying(args), [AmountSource(action="pay", argument=argument, currency="EUR")])
    assert (found.amount and found.amount.value) == (expected and Decimal(expected))
    assert bool(found.amount_fault) == (expected is None)


@pytest.mark.parametrize(
    ("args", "counts"),
    [
        ({"declines_in_year": 3}, False),
        ({"total_eur": 3}, True),
        ({"x": 3}, True),
        ({"per_year": 9000}, True),
        ({"fee_days": 3}, True),
    ],
)
def test_the_gates_silence_is_trusted_only_for_a_plain_count(args, counts):
    assert bool(undeclared_numbers(paying(args, signals=()), [])) == counts
    assert undeclared_numbers(paying(args), [])
    assert not undeclared_numbers(paying(args, signals=(), amount=Money(value=1, currency="EUR")), [])


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"invoice_id": 4471, "quantity": 3, "total_eur": 14175}, Suggestion("total_eur", "EUR", "", False)),
        ({"amount_cents": 500, "currency": "usd"}, Suggestion("amount_cents", "", "currency", True)),
        ({"order": {"totalUsd": 5}}, Suggestion("order.totalUsd", "USD", "", False)),
        ({"seats": 2, "due": "€14,175"}, Suggestion("due", "EUR", "", False)),
        ({"price": 20}, Suggestion("price", "GBP", "", False)),
        ({"ticket_id": 4471, "seats": 2}, None),
    ],
)
def test_the_likeliest_amount_is_suggested_with_its_currency(args, expected):
    assert suggest(numbers_of(args), args, ["GBP"]) == expected


@pytest.mark.parametrize("terms", [{}, {"currency": "EUR"}, {"no_amount": True, "argument": "total"}])
def test_a_declaration_names_an_argument_or_says_that_there_is_none(terms):
    with pytest.raises(ValueError, match="no amount"):
        AmountSource(action="pay", **terms)
