"""The nodes that ask, and those that act on what a reviewer or the bank said."""

from decimal import Decimal

from reviews import gate

from .. import asking, booking
from ..bank.models import CURRENCY
from ..library import citing
from ..phrasing import PURPOSE, SUM, UNREAD, Phrasing
from ..turns import answer_in, begin
from ..wording import round_pounds
from . import analysis, edits
from .state import FINAL_REASON, State

ASKER = asking.Asker(graph="credit_memo/1", tools="files/1, screening/1, bookings/1")
MAX_REVIEWS = 3
_RISKS: dict[str, gate.RiskName] = {"A": "low", "B": "low", "C": "medium", "D": "high", "E": "high"}
_REQUEST = Phrasing(
    rf"(?:(?:they|the company) (?:asks? for|would like|wants?|needs?|requests?) )?(?:to borrow )?"
    rf"(?:(?:a )?(?:term )?(?:loan|facility) of )?{SUM}{PURPOSE}"
)


def propose(state: State) -> State:
    found = state["assessment"]
    accounts = state["financials"]
    earlier = state["earlier_financials"]
    assert accounts is not None
    noticed = {
        "sanctions_match": state["sanctions"],
        "changed_since_approval": earlier,
        "outside_policy": found["breaches"],
        "critic_unsatisfied": state["objections"],
        "redrafted": state["feedback"],
        "edit_not_filed": state["unfiled_edit"],
        "unread_words": not _REQUEST.is_all_of(state["message"]),
    }
    args = {
        "customer": state["customer_id"],
        "company": accounts["company"],
        "amount": state["amount"],
        "rating": found["rating"],
        "advice": found["recommendation"],
        "memo": state["memo"],
    }
    answer = ASKER.ask(
        state,
        f"Credit memo for {accounts['company']}",
        action=gate.Action(name="credit_memo", args=args),
        editable={"memo": gate.document_field("Memo")},
        amount=gate.Money(value=Decimal(state["amount"]), currency=CURRENCY, argument="amount"),
        risk=_RISKS[found["rating"]],
        signals=[name for name, is_so in noticed.items() if is_so],
        why=_why(state),
        evidence=[*_evidence(state), *citing.as_evidence(state["sources"])],
        then=booking.STEPS,
        consequences=_consequences(is_last=state["reviews"] + 1 >= MAX_REVIEWS),
    )
    return State(approval=answer.as_json(), reviews=state["reviews"] + 1)


def _why(state: State) -> str:
    if state["contradictions"]:
        return "An edit contradicted the amount, the rating or the advice, so it was not filed"
    if state["earlier_financials"]:
        return "It was approved, but the file then changed"
    unread = "" if _REQUEST.is_all_of(state["message"]) else f". {UNREAD}"
    return f"The company is rated {state['assessment']['rating']}{unread}"


def _consequences(*, is_last: bool) -> dict[str, str]:
    stops = "nothing is filed, and the agent stops"
    redraft = f"The agent drafts it again from your message, unless your reason is “{FINAL_REASON}”."
    return {
        "approve": "The memo is filed. If the company’s file has changed, "
        f"{stops if is_last else 'a new memo comes back for review'}.",
        "edit": "The memo is filed in your words. If they contradict the amount, the rating or the advice, or the "
        f"company’s file has changed, {stops if is_last else 'a new review opens instead, and shows your version'}.",
        "reject": f"{stops.capitalize()}." if is_last else redraft,
    }


def _evidence(state: State) -> list[gate.Evidence]:
    accounts = dict(state["financials"] or {})
    held = dict(state["exposures"] or {})
    earlier = dict(state["earlier_financials"] or accounts)
    figures = {}
    for key, value in (accounts | held).items():
        if isinstance(value, int):
            figures[key] = round_pounds(value)
            if earlier.get(key, value) != value:
                figures[key] += f", and was {round_pounds(str(earlier[key]))}"
    flags = [asking.sanctions_flag(state["sanctions"] or "")]
    if earlier != accounts:
        flags.append(gate.Flag(text="Changed since the last approval", tone="bad"))
    if security := state["security"]:
        figures["security"] = f"{security['description']}, {round_pounds(security['value'])}"
    estimates = {
        "probability_of_default": f"{state['pd']}%",
        "loss_given_default": f"{state['lgd']}%",
        "exposure_at_default": round_pounds(state["ead"] or 0),
    }
    pieces = [
        asking.request(state),
        asking.record(state, str(accounts["company"]), "Lending", figures, *flags),
        asking.analysis("Risk estimates", [estimates]),
    ]
    if edit := state["unfiled_edit"]:
        faults = state["contradictions"] or ["Carry over what still holds"]
        marks = tuple(gate.Flag(text=fault) for fault in faults)
        pieces.append(
            gate.Evidence(title="An edit that was not filed", source="A reviewer", markdown=edit, flags=marks)
        )
    if state["feedback"]:
        pieces.append(
            gate.Evidence(title="Why it was sent back", source="A reviewer", text="\n".join(state["feedback"]))
        )
    if state["objections"]:
        flag = gate.Flag(text=f"Not met in {state['drafts']} drafts", tone="bad")
        pieces.append(asking.analysis("The critic’s objections", state["objections"], flag))
    return pieces


def escalate(state: State) -> State:
    lacking = " and the ".join(analysis.missing(state) or analysis.missing_estimates(state))
    why = f"The {lacking} could not be read, so there is no rating"
    evidence = [asking.request(state)]
    if state["ratios"]:
        rows = [{"ratio": each["name"], "value": each["value"], "policy": each["limit"]} for each in state["ratios"]]
        evidence.append(asking.analysis("What could be worked out", rows))
    return State(reply=ASKER.hand_over(state, "Finish a credit assessment", why=why, evidence=evidence))


def take_feedback(state: State) -> State:
    return State(feedback=[*state["feedback"], answer_in(state).message], drafts=0, objections=[], contradictions=[])


def take_stock(state: State) -> State:
    """Check an approved memo for contradictions, and keep a reviewer's words in case they are not filed."""
    args = answer_in(state).approved_action("credit_memo").args
    edit = args["memo"] if args["memo"] != state["memo"] else state["unfiled_edit"]
    return State(unfiled_edit=edit, contradictions=edits.faults_in(args, state))


def start_again(state: State) -> State:
    """Start afresh after the bank refused the memo, because the file has changed since it was written."""
    return begin(state, "credit_memo") | State(earlier_financials=state["financials"])


def reply(state: State) -> State:
    if state["reply"]:
        return State()
    if not answer_in(state).approved:
        return State(reply=f"The memo was rejected, and nothing is filed. {answer_in(state).message}")
    if state["contradictions"]:
        return State(reply=f"The edited memo was not filed. {' '.join(state['contradictions'])} Please ask again.")
    if not (filed := booking.booked(state)):
        return State(reply=booking.unconfirmed("the memo", state))
    verdict = f"rating {filed['rating']}, {filed['advice'].lower()}"
    return State(reply=f"The memo on {round_pounds(filed['amount'])} is filed as {filed['reference']}: {verdict}.")
