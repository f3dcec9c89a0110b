"""The library, the Consumer Duty check, reading a sum and the checklists."""

from datetime import date
from decimal import Decimal

import pytest

from agents import duty, lending
from agents.amounts import only_sum
from agents.library import citing, passages
from agents.library.retrieval import retrieve

from .sandbox import play


@pytest.mark.parametrize(
    ("query", "citation"),
    [
        ("debt to earnings of a company", "Credit policy, section 1.1, paragraph 1"),
        ("collateral", "Credit policy, section 2.2"),
        ("may a politician borrow?", "Conduct policy, section 3.1, paragraph 2"),
        ("ombudsmann", "Conduct policy, section 1.2, paragraph 2"),
        ("gifted deposit from parents", "Underwriters' notes, section 1.3"),
        ("the canteen’s opening hours", None),
    ],
)
def test_retrieval_finds_the_exact_passage_or_nothing(query, citation):
    assert getattr(retrieve(query), "citation", None) == citation


def test_a_superseded_version_is_kept_but_never_found():
    (old,) = [each for each in passages.every_version() if "£3,000,000" in each.text]
    found = retrieve(old.text)
    assert (old.superseded_by, found.version, "£2,000,000" in found.text) == ("7", "7", True)
    assert (found.warning(found.review_by), "March 2035" in found.warning(date(2035, 4, 1))) == ("", True)


@pytest.mark.parametrize(
    ("line", "faults"),
    [
        ("Poor service in a branch earns £40. [1]", []),
        ("Poor service in a branch earns £400. [1]", ["The figure 400 is not in the records."]),
        ("Poor service earns £40. [2]", ["There is no source 2."]),
        ("Managers decide. [1]", ["No cited passage supports “Managers decide.”."]),
        ("Poor service", ["No cited passage supports “Poor service”."]),
    ],
)
def test_a_statement_must_be_supported(line, faults):
    assert citing.unsupported(line, citing.sources_for("poor service telephone")) == faults


def test_the_duty_check_revises_what_it_can_and_asks_about_the_rest():
    checked = duty.check("You are in arrears. Act now to keep this rate!\n\nThank you.")
    assert (checked["text"], checked["concerns"]) == ("You are behind with payments.\n\nThank you.", {})
    signs = duty.signs_of_vulnerability(["My wife died in May"])
    checked = duty.check(" ".join(["word"] * 31), signs=signs, unsuitable="They cannot repay it")
    assert list(checked["concerns"]) == ["unclear_wording", "vulnerability", "unsuitable"]
    assert checked["text"].endswith(duty.SUPPORT)


def test_a_message_gives_a_sum_only_if_it_plainly_names_one():
    assert [only_sum(text) for text in ("a £2,000 limit", "2,000.", "£2k, yes £2,000")] == [2000] * 3
    assert {only_sum(text) for text in ("£1.250", "£5 and £6", "€50 or £40", "flat 4", "-£5", "£0")} == {None}


def test_a_sum_to_lend_may_be_written_short():
    sums = [only_sum(text) for text in ("£1.5m", "1.5 million pounds", "a 2k limit", "£900 for a 30m hose")]
    assert sums == [1_500_000, 1_500_000, 2000, 900]
    assert {only_sum(text) for text in ("$2k", "2k euros", "£1-2m", "-£1m", "1.5m")} == {None}


def test_a_ratio_is_compared_before_it_is_rounded():
    accounts = {
        "debt": 720_000,
        "earnings": 380_000,
        "interest": 0,
        "current_assets": 1199,
        "current_liabilities": 1000,
    }
    debt, _, current = lending.ratios(accounts, Decimal(611_800))
    assert [(each["value"], each["is_met"]) for each in (debt, current)] == [("3.51", False), ("1.19", False)]
    assert lending.ratios(accounts, Decimal(610_000))[0]["is_met"]


@pytest.mark.parametrize(
    ("case", "checks"),
    [("stated_income", ["evidence", "answer"]), ("linked_fee", ["grievances", "steps"])],
)
def test_a_review_on_the_way_to_an_action_has_a_checklist_that_fits_it(bank, case, checks):
    assert [check.id for check in bank.review(play(bank, case)).snapshot.checklist] == checks
