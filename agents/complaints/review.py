"""The nodes that ask: for the plan, for any new plan, and for the redress. Then the reply."""

from decimal import Decimal
from textwrap import shorten

from reviews import gate

from .. import asking, booking, duty
from ..bank.bookings import MOST_REDRESS
from ..bank.models import CURRENCY
from ..library import citing
from ..turns import Conversation, say
from ..wording import changed_by_colleague, pounds
from . import letters, plans
from .state import State

ASKER = asking.Asker(graph="complaints/1", tools="files/1, bookings/1")


def _incident_log(state: State) -> gate.Evidence:
    log = state["incidents"] or {"logged": [], "settled": []}
    rows = [
        {
            "incident": each["id"],
            "what_happened": each["what"],
            "our_fault": each["is_our_fault"],
            "settled": each["id"] in log["settled"],
        }
        for each in log["logged"]
    ]
    return asking.record(state, f"Incidents for {state['name']}", "Incident log", rows or "None is logged.")


def agree_plan(state: State) -> State:
    is_replan = bool(state["replans"])
    open_steps = [step for step in plans.STEPS if step not in state["done"]]
    evidence = [_incident_log(state)]
    if is_replan:
        evidence.append(asking.analysis("The plan so far", {"done": state["done"], "agreed_before": state["todo"]}))
    answer = ASKER.ask(
        state,
        "Agree a new plan for a complaint" if is_replan else "Agree the plan for a complaint",
        action=gate.Action(name="follow_plan", args={"steps": state["proposed"]}),
        editable={
            "steps": {"type": "array", "items": {"title": "Step", "enum": open_steps}, "minItems": 1, "maxItems": 20}
        },
        risk="low",
        signals=["replanned"] if is_replan else [],
        why=state["why_replanned"] or f"They complain of {' and '.join(plans.ABOUT[k] for k in state['grievances'])}",
        evidence=evidence,
        then=["execute", "propose"],
        consequences={
            "approve": "The steps run. They only read and draft, and the redress comes back for review.",
            "edit": "Your steps run. If one lacks what it needs, a mended plan comes back to be agreed.",
            "reject": "It keeps to the plan agreed before, if that can be run."
            if is_replan
            else "The agent stops, and a new review asks a person to take the complaint over.",
        },
    )
    if answer.action:
        return State(todo=list(dict.fromkeys(answer.action.args["steps"])))
    return State() if is_replan else State(obstacle=f"Its plan was rejected. {answer.message}")


def propose(state: State) -> State:
    amount = Decimal(sum(each["amount"] for each in state["awards"]))
    faults = state["format_faults"]
    upheld = [merit["is_upheld"] for merit in state["merits"].values()]
    args = {
        "customer": state["customer_id"],
        "amount": f"{amount:.2f}",
        "settles": [each["id"] for merit in state["merits"].values() for each in merit["incidents"]],
        "letter": state["letter"],
    }
    signals = [*state["checked"]["concerns"], *(["letter_incomplete"] if faults else [])]
    awards = [{"reason": each["reason"], "amount": pounds(Decimal(each["amount"]))} for each in state["awards"]]
    flags = [gate.Flag(text=fault, tone="bad") for fault in faults] or [
        gate.Flag(text="The letter’s format is sound", tone="ok")
    ]
    answer = ASKER.ask(
        state,
        "Pay redress for a complaint" if amount else "Turn down a complaint",
        action=gate.Action(name="final_response", args=args),
        editable={
            "amount": gate.amount_field(CURRENCY, maximum=MOST_REDRESS, title="Redress", allows_zero=True),
            "letter": gate.document_field("Letter")
            | gate.matching(letters.OMBUDSMAN, f"must name the {letters.OMBUDSMAN}"),
        },
        amount=gate.Money(value=amount, currency=CURRENCY, argument="amount"),
        risk="medium" if signals or not amount else "low",
        signals=signals,
        why=f"Grievances upheld: {sum(upheld)} of {len(upheld)}",
        evidence=[
            _incident_log(state),
            asking.analysis("The redress", awards or "Nothing is owed.", *flags),
            duty.as_evidence(state["checked"]),
            *citing.as_evidence(list(state["policy"].values())),
        ],
        then=booking.STEPS,
        consequences={
            "approve": f"The letter is sent, and {pounds(amount)} is paid to the customer. {booking.UNLESS_CHANGED}"
            if amount
            else f"The letter is sent. No money moves. {booking.UNLESS_CHANGED}",
            "edit": f"Your letter is sent, and your amount is paid to the customer. {booking.UNLESS_CHANGED}",
            "reject": "Nothing is sent or paid. A new review asks a person to take the complaint over.",
        },
    )
    obstacle = "" if answer.approved else f"Its response was rejected. {answer.message}"
    return State(approval=answer.as_json(), obstacle=obstacle)


def escalate(state: State) -> State:
    why = shorten(state["obstacle"], 300) or "No plan that can be run was agreed"
    evidence = [_incident_log(state)] if state["incidents"] else []
    return State(reply=ASKER.hand_over(state, "Take over a complaint", why=why, evidence=evidence))


def reply(state: State) -> Conversation:
    if state["reply"]:
        return say(state["reply"])
    if not (sent := booking.booked(state)):
        return say(booking.unconfirmed("our response to your complaint", state))
    paid = f"We have paid {pounds(sent['amount'])} into your account. " if Decimal(sent["amount"]) else ""
    owed = sum(each["amount"] for each in state["awards"])
    changed = changed_by_colleague("redress", proposed=owed, final=sent["amount"])
    return say(f"{sent['letter']}\n\n{paid}Your reference is {sent['reference']}.{changed}")
