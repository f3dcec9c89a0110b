"""The decorator."""

import asyncio
import threading
from datetime import date
from decimal import Decimal
from typing import Annotated

import pytest
from langchain.tools import ToolRuntime, tool
from merehaven_client import AlreadyTaken, NotDecided, NotDone, reviewed
from pydantic import AfterValidator, BaseModel


class Line(BaseModel):
    item: str
    price: Decimal


def test_an_edit_arrives_in_the_functions_own_types_and_defaults_are_shown(desk, meanwhile):
    @reviewed(desk.agent, subject=lambda args: args["customer"])
    async def order(customer, lines: list[Line], due: date | None = None, *notes, rush=False):
        return customer, lines, due, notes, rush

    call = meanwhile(asyncio.run, order("CUS-1", [Line(item="Pens", price=Decimal("2.50"))]))
    review = desk.next_review()
    shown = {"customer": "CUS-1", "lines": [{"item": "Pens", "price": "2.50"}], "due": None, "notes": [], "rush": False}
    assert (review["action"]["args"], review["subject"]) == (shown, "CUS-1")
    desk.decide("edit", args=shown | {"lines": [{"item": "Pens", "price": "1.10"}], "due": "2031-01-31"})

    assert call.result(30) == ("CUS-1", [Line(item="Pens", price=Decimal("1.10"))], date(2031, 1, 31), (), False)


def test_it_runs_with_what_was_shown_even_if_the_caller_changes_it_meanwhile(desk, meanwhile):
    payees = ["Acme"]
    call = meanwhile(reviewed(desk.agent, name="pay")(lambda payees: payees), payees)
    review = desk.next_review()
    payees.append("Mallory")
    desk.decide("approve", review)

    assert call.result(30) == ["Acme"]


def test_calls_with_one_key_run_once(desk, meanwhile):
    paid = []

    @reviewed(desk.agent, key=lambda args: desk.agent + args["invoice"])
    def pay(invoice: str):
        paid.append(invoice)

    calls = [meanwhile(pay, "A") for _ in range(3)]
    desk.decide("approve")

    assert sorted(type(call.exception(30)).__name__ for call in calls) == ["AlreadyTaken", "AlreadyTaken", "NoneType"]
    with pytest.raises(AlreadyTaken):
        pay("A")
    assert paid == ["A"]


@pytest.mark.parametrize(
    ("error", "thread", "report"),
    [(TimeoutError, ("running", "outcome_unknown"), "unknown"), (NotDone, ("finished", ""), "not_done")],
)
def test_a_function_that_raises_needs_attention_unless_it_surely_did_nothing(desk, meanwhile, error, thread, report):
    @reviewed(desk.agent)
    def pay():
        raise error("The bank said so")

    call = meanwhile(pay)
    desk.decide("approve")

    assert isinstance(call.exception(30), error)
    assert (desk.threads(), desk.reports()) == ([thread], [report])


def test_a_coroutine_that_has_yet_to_act_is_never_reported_as_a_result(desk, meanwhile):
    @reviewed(desk.agent)
    def pay():
        return asyncio.sleep(0)

    call = meanwhile(pay)
    desk.decide("approve")

    assert "returned a coroutine" in str(call.exception(30))
    assert desk.reports() == ["unknown"]


def test_a_caller_who_gives_up_withdraws_the_review(desk):
    @reviewed(desk.agent, timeout=0.2)
    def pay():
        pytest.fail("It ran")

    @reviewed(desk.agent)
    async def pay_later():
        pytest.fail("It ran")

    with pytest.raises(NotDecided):
        pay()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(pay_later(), 3))
    assert desk.threads() == [("cancelled", "")] * 2


def test_a_frameworks_context_and_what_is_left_out_are_passed_on_and_never_shown(desk, meanwhile):
    @reviewed(desk.agent, leave_out=["lock"])
    def pay(supplier: str, runtime: ToolRuntime, lock=None):
        """Pay a supplier."""
        return runtime, lock

    lock = threading.Lock()
    call = meanwhile(pay, "Acme", "a secret", lock)

    assert desk.decide("approve")["action"]["args"] == {"supplier": "Acme"}
    assert call.result(30) == ("a secret", lock)
    assert set(tool(pay).args) == {"supplier", "lock"}


def test_what_cannot_be_reviewed_is_refused_by_name(desk):
    def pay(connection):
        """Pay."""

    def pays():
        yield

    for unreadable in (object(), {"payees": iter(["Acme"])}):
        with pytest.raises(TypeError, match=r'leave_out=\["connection"\]'):
            reviewed(desk.agent)(pay)(unreadable)
    for wrong, cause in ((tool(pay), "directly above"), (pays, "generator")):
        with pytest.raises(TypeError, match=cause):
            reviewed(desk.agent)(wrong)
    with pytest.raises(TypeError, match="Name the agent"):
        reviewed(pay)
    assert desk.threads() == []


def test_a_validator_never_changes_an_approved_edit_and_a_type_of_ones_own_is_never_hidden(desk, meanwhile):
    class ToolContext(BaseModel):
        account: str

    @reviewed(desk.agent)
    def pay(pence: Annotated[int, AfterValidator(lambda pounds: 100 * pounds)], source: ToolContext):
        return pence

    call = meanwhile(pay, 8000, ToolContext(account="A"))
    desk.decide("edit", args={"pence": 7000, "source": {"account": "A"}})

    assert call.result(30) == 7000


def test_a_secret_that_was_left_out_does_not_arrive_in_an_errors_text(desk, meanwhile):
    @reviewed(desk.agent, leave_out=["api_key"], on_rejection=lambda message: f"No: {message}")
    def pay(api_key: str):
        raise RuntimeError(f"401 for ?key={api_key}")

    failing = meanwhile(pay, "s3cret")
    desk.decide("approve")
    assert "s3cret" in str(failing.exception(30))
    holding = "SELECT 1 FROM reviews_details WHERE position(%s IN body) > 0"
    assert desk.query(holding, b"It raised RuntimeError")
    assert not desk.query(holding, b"s3cret")

    rejected = meanwhile(pay, "s3cret")
    desk.decide("reject")
    assert rejected.result(30) == "No: I checked."
