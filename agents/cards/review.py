"""The nodes that ask, and the reply. The graph always asks: it is the policy that spares people the easy cases."""

from decimal import Decimal

from reviews import gate

from .. import asking, booking, duty, phrasing
from ..bank.models import CURRENCY
from ..library import citing
from ..turns import Conversation, answer_in, said, say
from ..wording import changed_by_colleague, round_pounds
from . import assessing, reading, rules
from .state import State

ASKER = asking.Asker(graph="cards/1", tools="files/1, screening/1, bookings/1")
_TITLES = {
    "Approve": "Approve a credit card",
    "Lower limit": "Offer a lower card limit",
    "Decline": "Decline a credit card",
}


def propose(state: State) -> State:
    verdict = state["verdict"]
    checked = state["checked"]
    bureau = state["bureau"]
    budget = state["budget"]
    assert checked is not None
    assert bureau is not None
    assert budget is not None
    assert state["cards"] is not None
    limit = Decimal(verdict["limit"])
    held = state["cards"]["limits"]
    signals = ["sanctions_match"] if state["sanctions"] else []
    signals += checked["concerns"]
    if limit and (limit + held) * 5 > budget["yearly_income"]:
        signals.append("high_for_income")
    if state["reason"] != verdict["cause"]:
        signals.append("model_wording")
    if reading.has_unread_words(said(state)):
        signals.append("unread_words")
    notable = dict.fromkeys(checked["concerns"].values(), True) | {
        f"They have been declined {bureau['declines_in_year']} times in a year": bureau["declines_in_year"] > 1,
        "The credit history is short, or the score is near the line": verdict["confidence"] < 0.9,
        "Their card limits would be over a fifth of their income": "high_for_income" in signals,
        phrasing.UNREAD: "unread_words" in signals,
        "A model worded the reason, so check that it is true and promises nothing": "model_wording" in signals,
    }
    args = {
        "customer": state["customer_id"],
        "outcome": verdict["outcome"],
        **({"limit": verdict["limit"]} if limit else {}),
        "reason": checked["text"],
        "declines_in_year": bureau["declines_in_year"],
    }
    money = {key: round_pounds(str(value)) for key, value in budget.items()}
    money |= {
        "limit_asked_for": round_pounds(state["wanted"]),
        "left_each_month": round_pounds(rules.money_left(budget)),
        "limits_already_granted": round_pounds(held),
        "affordable_limit": round_pounds(verdict["affordable"]),
    }
    in_rules_words = asking.analysis("The reason in the rules’ words", text=verdict["cause"])
    answer = ASKER.ask(
        state,
        _TITLES[verdict["outcome"]],
        action=gate.Action(name="card_decision", args=args),
        editable=({"limit": gate.amount_field(CURRENCY, maximum=limit, title="Limit")} if limit else {})
        | {"reason": {"type": "string", "title": "The reason for the customer", "minLength": 1, "maxLength": 1000}},
        amount=gate.Money(value=limit, currency=CURRENCY, argument="limit") if limit else None,
        risk="high" if len(signals) > 1 else "medium" if any(notable.values()) else "low",
        confidence=verdict["confidence"],
        signals=signals,
        why=next((why for why, is_so in notable.items() if is_so), "Nothing stands out"),
        evidence=[
            asking.record(
                state,
                f"Credit file of {state['name']}",
                "Credit bureau",
                {**bureau, "marker": bureau["marker"] or None},
                asking.sanctions_flag(state["sanctions"] or ""),
            ),
            asking.record(state, "Affordability", "Core banking", money),
            *([in_rules_words] if "model_wording" in signals else []),
            duty.as_evidence(checked),
            *citing.as_evidence(state["sources"]),
        ],
        then=booking.STEPS,
        consequences={
            "approve": f"It is recorded, and the customer is given this reason. {booking.UNLESS_CHANGED}",
            "edit": f"Your version is recorded, and the customer is given your reason. {booking.UNLESS_CHANGED}",
            "reject": "Nothing is recorded. The customer is asked to telephone, and is not told why.",
        },
    )
    return State(approval=answer.as_json())


def escalate(state: State) -> State:
    why = f"The {' and the '.join(assessing.missing(state))} could not be read"
    return State(reply=ASKER.hand_over(state, "Look into a card application", why=why))


def reply(state: State) -> Conversation:
    if state["reply"]:
        return say(state["reply"])
    if not answer_in(state).approved:
        return say("We cannot decide your application here. Please telephone us, and a colleague will go through it.")
    if not (made := booking.booked(state)):
        return say(booking.unconfirmed("the decision on your card", state))
    offer = f"We can offer you a card with a limit of {round_pounds(made.get('limit', 0))}."
    opening = "We are sorry that we cannot offer you a card." if made["outcome"] == "Decline" else offer
    lowered = changed_by_colleague("limit", proposed=state["verdict"]["limit"], final=made.get("limit", "0"))
    return say(f"{opening} {made['reason']}{lowered} Your reference is {made['reference']}.")
