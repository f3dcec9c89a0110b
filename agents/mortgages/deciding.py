"""The nodes around the loop. The decision comes from the tools' records, and from nothing that a model said."""

from decimal import Decimal

from langchain_core.messages import HumanMessage

from reviews import gate

from .. import asking, booking, duty
from ..amounts import only_sum
from ..bank.models import CURRENCY
from ..library import citing
from ..phrasing import PURPOSE, SUM, UNREAD, WANT, Phrasing
from ..turns import Conversation, answer_in, begin, said, say
from ..wording import changed_by_colleague, round_pounds
from . import answers, trace
from .state import State, Verdict
from .underwriter import next_moves

ASKER = asking.Asker(graph="mortgages/1", tools="files/1, screening/1, bookings/1")
_TITLES = {
    "Agree": "Agree a mortgage in principle",
    "Agree less": "Agree a smaller mortgage in principle",
    "Decline": "Decline a mortgage",
}
_APPLICATION = Phrasing(
    rf"(?:(?:{WANT}|apply for) )?(?:(?:borrow|agree|lend (?:me|us)|(?:a )?(?:mortgage|loan) (?:of|for)) {SUM}"
    rf"|an? {SUM} (?:mortgage|loan))(?: in principle)?{PURPOSE}|{WANT} {SUM}{PURPOSE}"
)


def understand(state: State) -> State:
    loan = only_sum(state["message"]) if _APPLICATION.is_in(state["message"]) else None
    turn = begin(state, "mortgage_decision")
    fresh = turn | State(messages=[HumanMessage(state["message"])], loan=str(loan or ""), steps=[], obstacle="")
    return fresh | State(
        reply=turn["reply"] or ("" if loan else "How much would you like to borrow? Give one sum in pounds.")
    )


def weigh(state: State) -> State:
    steps = state["steps"]
    loan = Decimal(state["loan"])
    if any(step["is_error"] for step in trace.questions(steps)):
        return State(reply="We cannot take your application further here. Please telephone us to go through it.")
    if failed := next((step["result"] for step in steps if step["is_error"]), ""):
        return State(obstacle=failed)
    if obstacle := answers.obstacle(steps):
        return State(obstacle=obstacle)
    if next_moves(steps):
        return State(obstacle="The agent used all its turns before its checks were done.")
    found = trace.findings(steps)
    by_income = found["check_affordability"]["most"]
    by_value = found["value_property"]["most"]
    amount = min(loan, Decimal(by_income), Decimal(by_value))
    if not found["check_credit"]["is_sound"]:
        amount = Decimal(0)
        outcome = "Decline"
        cause = "Your credit file does not meet our rules for a mortgage."
    elif amount == loan:
        outcome = "Agree"
        cause = "Your income would cover the payments even if rates rose."
    elif by_value < by_income:
        outcome = "Agree less"
        cause = "A larger loan would be more than our highest LTV."
    else:
        outcome = "Agree less" if amount else "Decline"
        cause = "Your income would not safely cover a larger loan if rates rose."
    signs = duty.signs_of_vulnerability(said(state), found["check_support_needs"]["need"])
    wording = duty.check(cause, signs=signs)
    policy = {"income": "stated income employer confirms", "office": "politically exposed person"}
    queries = [
        "mortgage yearly income valuation",
        "mortgage stressed rate",
        *map(policy.__getitem__, trace.doubts(steps)),
    ]
    if signs:
        queries.append("vulnerable lending decision")
    return State(
        verdict=Verdict(outcome=outcome, amount=f"{amount:.2f}", wording=wording), sources=citing.sources_for(*queries)
    )


def _evidence(state: State) -> list[gate.Evidence]:
    steps = state["steps"]
    checks = [step for step in state["steps"] if step not in trace.questions(state["steps"])]
    screened = trace.findings(steps).get("check_sanctions")
    flags = [asking.sanctions_flag(screened["listing"])] if screened else []
    return [
        asking.record(state, f"The trace for {state['name']}", "The agent’s tools", trace.rows(checks), *flags),
        *(
            gate.Evidence(
                title="What an underwriter said",
                source="A colleague",
                data={"question": step["args"]["question"], "answer": step["result"]},
            )
            for step in trace.questions(steps)
        ),
    ]


def propose(state: State) -> State:
    verdict = state["verdict"]
    found = trace.findings(state["steps"])
    doubts = trace.doubts(state["steps"])
    amount = Decimal(verdict["amount"])
    income = found["check_affordability"]["income"]
    noticed = {
        "sanctions_match": found["check_sanctions"]["listing"],
        "politically_exposed": "office" in doubts,
        "income_not_confirmed": income > found["check_employment"]["confirmed"],
        "answer_unclear": answers.was_asked_again(state["steps"]),
        "unread_words": not _APPLICATION.is_all_of(state["message"]),
    }
    signals = [*(name for name, is_so in noticed.items() if is_so), *verdict["wording"]["concerns"]]
    args = {
        "customer": state["customer_id"],
        "outcome": verdict["outcome"],
        "amount": verdict["amount"],
        "home": found["value_property"]["address"],
        "reason": verdict["wording"]["text"],
    }
    why = f"They asked for {round_pounds(state['loan'])}, on an income of {round_pounds(income)}"
    answer = ASKER.ask(
        state,
        _TITLES[verdict["outcome"]],
        action=gate.Action(name="mortgage_decision", args=args),
        editable=({"amount": gate.amount_field(CURRENCY, maximum=amount)} if amount else {})
        | {"reason": {"type": "string", "title": "The reason for the customer", "minLength": 1, "maxLength": 1000}},
        amount=gate.Money(value=amount, currency=CURRENCY, argument="amount"),
        risk="high" if signals else "medium",
        signals=signals,
        why=f"{why}. {UNREAD}" if "unread_words" in signals else why,
        evidence=[*_evidence(state), duty.as_evidence(verdict["wording"]), *citing.as_evidence(state["sources"])],
        then=booking.STEPS,
        consequences={
            "approve": f"It is recorded, and the customer is told. No money moves. {booking.UNLESS_CHANGED}",
            "edit": f"Your version is recorded, and the customer is told. No money moves. {booking.UNLESS_CHANGED}",
            "reject": "Nothing is recorded. The customer is asked to telephone, and is not told why.",
        },
    )
    return State(approval=answer.as_json())


def escalate(state: State) -> State:
    title = "Finish a mortgage application"
    return State(reply=ASKER.hand_over(state, title, why=state["obstacle"], evidence=_evidence(state)))


def reply(state: State) -> Conversation:
    if state["reply"]:
        return say(state["reply"])
    if not answer_in(state).approved:
        return say("We cannot give you an agreement in principle here. Please telephone us to go through it.")
    if not (made := booking.booked(state)):
        return say(booking.unconfirmed("the decision on your mortgage", state))
    agreed = f"We agree in principle to lend {round_pounds(made['amount'])} on {made['home']}."
    agreed += " This lasts 90 days, and is not an offer."
    opening = "We are sorry that we cannot offer you a mortgage." if made["outcome"] == "Decline" else agreed
    lowered = changed_by_colleague("loan", proposed=state["verdict"]["amount"], final=made["amount"])
    return say(f"{opening} {made['reason']}{lowered} Your reference is {made['reference']}.")
