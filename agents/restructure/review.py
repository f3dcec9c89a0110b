"""The nodes that ask: for the plan, for any new plan, and for the paper. Then the reply."""

from decimal import Decimal
from textwrap import shorten
from typing import cast

from reviews import gate

from .. import asking, booking
from ..bank.models import CURRENCY
from ..library import citing
from ..planning import agreeing
from ..planning.state import Planning
from ..wording import round_pounds
from . import paper, sums
from .plans import PLANNER
from .state import State

ASKER = asking.Asker(graph="restructure/1", tools="files/1, bookings/1")
_TICK_BOXES = {"type": "array", "uniqueItems": True}


def _records(state: State) -> list[gate.Evidence]:
    """Whatever the steps have read so far."""
    found = []
    if position := state["position"]:
        loan = position["loan"]
        facts = {
            "loans": round_pounds(position["exposures"]["loans"]),
            "overdraft_drawn": round_pounds(position["exposures"]["overdraft_drawn"]),
            "terms": f"{loan['years_left']} years left, at {Decimal(loan['rate_basis_points']) / 100}%",
            "covenant": f"Debt of at most {loan['most_debt_to_earnings']} times earnings",
            "security": f"{position['security']['description']}, {round_pounds(position['security']['value'])}",
            "unpledged_assets": round_pounds(loan["unpledged_assets"]),
            "guarantor": loan["guarantor"] or "None",
        }
        found.append(asking.record(state, f"What {state['company']} owes us", "Loan book", facts))
    if accounts := state["accounts"]:
        facts = {
            "earnings": round_pounds(accounts["earnings"]),
            "debt": round_pounds(accounts["debt"]),
            "interest": round_pounds(accounts["interest"]),
        }
        found.append(asking.record(state, "Its results", "Company accounts", facts))
    if guarantee := state["guarantee"]:
        facts = {
            "limit": round_pounds(guarantee["limit"]),
            "net_assets_of_the_guarantor": round_pounds(guarantee["guarantors_net_assets"]),
        }
        found.append(asking.record(state, "The guarantee", "Register of guarantees", facts))
    return found


def _markdown(title: str, text: str) -> gate.Evidence:
    return gate.Evidence(title=title, kind="analysis", markdown=text)


def agree_plan(state: State) -> Planning:
    """Ask for the steps, the options and the scenarios. Every new plan comes before the options are drawn up."""
    is_replan = bool(state["replans"])
    args = {
        "steps": state["proposed"],
        "options": state["options"],
        "further_scenarios": [name for name in state["scenarios"] if name in sums.FURTHER_SCENARIOS],
    }
    answer = ASKER.ask(
        state,
        f"Agree {'a new' if is_replan else 'the'} plan for restructuring {state['company']}",
        action=gate.Action(name="follow_plan", args=args),
        editable={
            "steps": agreeing.steps_field(PLANNER, state),
            "options": _TICK_BOXES | {"items": {"enum": list(sums.OPTIONS)}, "minItems": sums.FEWEST_OPTIONS},
            "further_scenarios": _TICK_BOXES | {"items": {"enum": list(sums.FURTHER_SCENARIOS)}},
        },
        risk="low",
        signals=["replanned"] if is_replan else [],
        why=state["why_replanned"]
        or "Each option will be stressed against a base, a downside and any scenario you add",
        evidence=[
            asking.request(state),
            *_records(state),
            _markdown("What each step must give", agreeing.described(PLANNER, state)),
            _markdown("The scenarios to choose from", paper.scenario_table(list(sums.SCENARIOS))),
        ],
        then=["execute", "propose"],
        consequences=agreeing.consequences(PLANNER, state),
    )
    if not answer.action:
        return agreeing.rejected(PLANNER, state, answer.message)
    chosen = answer.action.args
    scenarios = [*sums.USUAL_SCENARIOS, *chosen["further_scenarios"]]
    return State(options=chosen["options"], scenarios=scenarios) | cast(State, agreeing.agreed(state, chosen["steps"]))


def propose(state: State) -> State:
    assert state["position"] is not None
    exposure = Decimal(sums.exposure(state["position"]))
    option = state["recommended"]
    fails_in = [name for name in state["scenarios"] if name not in sums.held_in(option, state["stressed"])]
    args = {"customer": state["customer_id"], "option": option, "exposure": f"{exposure:.2f}", "paper": state["paper"]}
    verdict = paper.verdict(option)
    answer = ASKER.ask(
        state,
        f"Restructuring paper for {state['company']}",
        action=gate.Action(name="restructuring_paper", args=args),
        editable={"paper": gate.document_field("Paper") | gate.matching(verdict, f"must still say “{verdict}”")},
        amount=gate.Money(value=exposure, currency=CURRENCY, argument="exposure"),
        risk="high" if fails_in else "medium",
        signals=["fails_a_scenario"] if fails_in else [],
        why=f"The covenant is breached, with debt at {state['debt_to_earnings']} times earnings",
        evidence=[
            asking.request(state),
            *_records(state),
            _markdown("The scenarios", paper.scenario_table(state["scenarios"])),
            *citing.as_evidence(state["sources"]),
        ],
        then=booking.STEPS,
        consequences={
            "approve": f"The paper is filed as the bank’s decision. No money moves. {booking.UNLESS_CHANGED}",
            "edit": f"Your paper is filed as the bank’s decision. No money moves. {booking.UNLESS_CHANGED}",
            "reject": "Nothing is filed. A new review asks a person to take the case over.",
        },
    )
    obstacle = "" if answer.approved else f"Its paper was rejected. {answer.message}"
    return State(approval=answer.as_json(), obstacle=obstacle)


def escalate(state: State) -> State:
    title = f"Take over the restructuring of {state['company']}"
    evidence = [asking.request(state), *_records(state)]
    return State(reply=ASKER.hand_over(state, title, why=shorten(state["obstacle"], 300), evidence=evidence))


def reply(state: State) -> State:
    if state["reply"]:
        return State()
    if not (filed := booking.booked(state)):
        return State(reply=booking.unconfirmed("the restructuring paper", state))
    return State(
        reply=f"The paper on {state['company']} is filed as {filed['reference']}. Decision: {filed['option']}."
    )
