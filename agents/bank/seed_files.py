"""The customers' files. Everyone has a sound one, but for what is listed here. Every name and figure is invented."""

from collections.abc import Mapping
from typing import Any

from .files import Incident
from .models import File
from .portfolios import Holding

Facts = dict[str, dict[str, Any]]

_COMPANIES = {
    1: "Tarrant Print Ltd",
    2: "Adjetey Foods Ltd",
    3: "Raghavan Instruments Ltd",
    20: "Pennant Marine Ltd",
    21: "Ashgrove Joinery Ltd",
    22: "Tidewell Cold Stores Ltd",
    23: "Larchmont Textiles Ltd",
}
_INVESTORS = (1, 3, 7)
_STREETS = ("Alder Row", "Quarry Lane", "Saltings Way", "Tanners Close", "Heron Walk")


def _incidents(*logged: tuple[str, str, bool, int, str], customer: int) -> dict[str, Any]:
    rows = [
        Incident(id=f"INC-{customer}{index}", kind=kind, what=what, is_our_fault=ours, loss=loss, led_to=led_to)
        for index, (kind, what, ours, loss, led_to) in enumerate(logged, 1)
    ]
    return {"logged": rows}


_UNUSUAL: dict[int, Facts] = {
    1: {
        "incidents": _incidents(("fee", "We charged an overdraft fee of £20 in error.", True, 20, ""), customer=1),
        "loan": {"most_debt_to_earnings": "1.50"},
    },
    7: {
        "portfolio": {
            "gains_this_year": 1_000,
            "holdings": [
                Holding(fund="Global Equity Fund", value=80_000, cost=50_000, restriction=""),
                Holding(fund="UK Equity Fund", value=40_000, cost=30_000, restriction=""),
                Holding(fund="Gilt Fund", value=32_000, cost=33_000, restriction=""),
                Holding(fund="Harbour Property Fund", value=38_000, cost=35_000, restriction="Dealing is suspended"),
            ],
        }
    },
    21: {
        "financials": {"earnings": 210_000, "debt": 690_000, "interest": 58_000},
        "scorecard": {"default_basis_points": 190},
        "security": {"description": "Workshop machinery", "value": 260_000},
        "loan": {"most_debt_to_earnings": "3.00", "guarantor": "Its parent company"},
        "guarantee": {"limit": 300_000, "guarantors_net_assets": 240_000},
    },
    23: {"diligence": {"months_since_checks": 31, "open_alert": "Cash paid in has trebled since March"}},
    24: {"bureau": {"score": 505, "defaults": 2, "declines_in_year": 4}},
    25: {"budget": {"yearly_income": 24_000, "monthly_outgoings": 900}, "bureau": {"months_of_history": 7}},
    26: {"bureau": {"marker": "an FPR fraud marker of type M04"}},
    27: {"application": {"stated_income": 71_000}},
    28: {
        "public_office": {"office": "Deputy minister of a foreign government until last year"},
        "incidents": _incidents(
            ("card", "We blocked your card after three wrong PINs.", False, 0, ""),
            ("service", "We kept you on hold for 74 minutes, and then cut you off.", True, 0, ""),
            customer=28,
        ),
    },
    29: {
        "support": {"need": "Recently bereaved"},
        "incidents": _incidents(
            ("delay", "We held a payment into your account for 4 days by mistake.", True, 0, "fee"),
            ("fee", "We charged an overdraft fee of £35 while that payment was held.", True, 35, ""),
            customer=29,
        ),
    },
}


def _person(number: int) -> Facts:
    income = 38_000 + 2_000 * (number % 9)
    price = 240_000 + 10_000 * (number % 7)
    address = f"{3 + 2 * number} {_STREETS[number % len(_STREETS)]}, Merehaven"
    return {
        "bureau": {
            "score": 690 + 11 * (number % 13),
            "defaults": 0,
            "declines_in_year": 0,
            "months_of_history": 60 + number,
            "marker": "",
        },
        "budget": {"yearly_income": income, "monthly_outgoings": 1_500 + 40 * (number % 6), "monthly_debts": 120},
        "cards": {"limits": 0},
        "support": {"need": ""},
        "application": {"address": address, "price": price, "years": 30, "stated_income": income},
        "employment": {"employer": _COMPANIES.get(number, "Merehaven Harbour Trust"), "salary": income, "months": 40},
        "valuation": {"value": price - 5_000 * (number % 2)},
        "public_office": {"office": ""},
        "incidents": {"logged": [], "settled": []},
    }


def _company(number: int) -> Facts:
    earnings = 380_000 + 30_000 * (number % 4)
    return {
        "financials": {
            "company": _COMPANIES[number],
            "revenue": 3_100_000 + 40_000 * number,
            "earnings": earnings,
            "debt": 720_000,
            "interest": 54_000,
            "current_assets": 910_000,
            "current_liabilities": 560_000 + 10_000 * (number % 5),
        },
        "exposures": {"overdraft_limit": 150_000, "overdraft_drawn": 96_000 + 1_000 * number, "loans": 400_000},
        "scorecard": {"default_basis_points": 80 + 10 * (number % 3)},
        "security": {"description": "Freehold premises", "value": 750_000},
        "drawings": {"percent_drawn_by_default": 75},
        "diligence": {"months_since_checks": 8, "open_alert": ""},
        "loan": {
            "years_left": 3,
            "rate_basis_points": 700,
            "most_debt_to_earnings": "3.50",
            "unpledged_assets": 150_000,
            "guarantor": "",
        },
        "guarantee": {"limit": 0, "guarantors_net_assets": 0},
    }


def _investor() -> Facts:
    holdings = [
        Holding(fund="Global Equity Fund", value=68_000, cost=40_000, restriction=""),
        Holding(fund="Gilt Fund", value=12_000, cost=12_500, restriction=""),
        Holding(fund="Harbour Property Fund", value=10_000, cost=9_000, restriction=""),
    ]
    facts = {"risk_profile": "Balanced", "months_since_profile": 9, "cash": 10_000, "gains_this_year": 0}
    return {"portfolio": facts | {"holdings": holdings}}


def _files_of(number: int) -> Facts:
    usual = _person(number)
    if number in _COMPANIES:
        usual |= _company(number)
    if number in _INVESTORS:
        usual |= _investor()
    return {service: facts | _UNUSUAL.get(number, {}).get(service, {}) for service, facts in usual.items()}


def open_files(customers: Mapping[int, str]) -> None:
    """Open each file that these customers lack. Those that they have are left as they stand."""
    files = [
        File(customer_id=customer, service=service, facts=facts)
        for number, customer in customers.items()
        for service, facts in _files_of(number).items()
    ]
    File.objects.bulk_create(files, ignore_conflicts=True)
