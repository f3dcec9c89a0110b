"""The nodes that ask: for the plan, for any new plan, and for the redress. Then the reply."""

from decimal import Decimal
from textwrap import shorten

from reviews import gate

from .. import asking, booking, duty
from ..bank.bookings import MOST_REDRESS
from ..bank.models import CURRENCY
from ..library import citing
from ..planning import agreeing
from ..planning.state import Planning
from ..turns import Conversation, say
from ..wording import changed_by_colleague, pounds
from . import letters
from .grievances import ABOUT
from .plans import PLANNER
from .state import State

ASKER = asking.Asker(graph="complaints/2", tools="files/1, bookings/1")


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


def agree_plan(state: State) -> Planning:
    is_replan = bool(state["replans"])
    grievances = " and ".join(ABOUT[kind] for kind in state["grievances"])
    plan = gate.Evidence(title="What each step must give", kind="analysis", markdown=agreeing.described(PLANNER, state))
    answer = ASKER.ask(
        state,
        "Agree a new plan for a complaint" if is_replan else "Agree the plan for a complaint",
        # An answer is bound to this action. Were its shape changed, every paused thread would be asked again.
        action=gate.Action(name="follow_plan", args={"steps": state["proposed"]}),
        editable={"steps": agreeing.steps_field(PLANNER, state)},
        risk="low",
        signals=["replanned"] if is_replan else [],
        why=state["why_replanned"] or f"They complain of {grievances}",
        evidence=[_incident_log(state), plan],
        then=["execute", "propose"],
        consequences=agreeing.consequences(PLANNER, state),
    )
    if answer.action:
        return agreeing.agreed(state, answer.action.args["steps"])
    return agreeing.rejected(PLANNER, state, answer.message)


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
