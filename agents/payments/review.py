"""The nodes that ask. They run again on every resume, so they read nothing but the state and the library."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from reviews import gate

from ..asking import Asker, sanctions_flag
from ..bank.models import CURRENCY
from ..library.passages import in_force
from ..wording import day, pounds
from . import risk
from .replies import aside
from .state import Draft, Facts, State

ASKER = Asker(graph="payments/2", tools="accounts/1, screening/1, transfers/1")
_NAME_CHECKS = {
    "match": gate.Flag(text="Name check: match", tone="ok"),
    "close_match": gate.Flag(text="Name check: close match", tone="warn"),
    "no_match": gate.Flag(text="Name check: no match", tone="bad"),
    "not_found": gate.Flag(text="Name check: account not found", tone="warn"),
}
# The gravest first: a signal, why it needs a review, and the section of the policy that bears on it.
_REASONS = (
    ("sanctions_match", "The payee matches the sanctions list", "4.4"),
    ("unsettled_payment", "The outcome of an earlier transfer is not yet known", "4.5"),
    ("changed_since_approval", "It was approved, but things changed before it was paid", ""),
    ("destination_changed", "The customer changed the destination", "4.2"),
    ("differs_from_saved_payee", "These are not the details saved for this payee", "4.2"),
    ("payee_recently_changed", "The payee’s details changed in the last week", "4.2"),
    ("name_mismatch", "The name does not match the account", "4.1"),
    ("scam_wording", "The customer’s words are like those of a known scam", "4.3"),
    ("possible_duplicate", "The same amount went to this account in the last day", ""),
    ("name_close_match", "The name nearly matches the account", "4.1"),
    ("name_not_checked", "The other bank could not check the name", "4.1"),
    ("new_payee", "The payee is not a saved one", "4.1"),
    ("most_of_balance", "It takes most of the balance", ""),
    ("words_not_understood", "The customer wrote more than the agent understood", ""),
)


def propose(state: State) -> State:
    draft = state["draft"]
    facts = state["facts"]
    assert draft is not None
    assert facts is not None
    amount = Decimal(draft["amount"])
    said = [each.text for each in state["messages"] if each.type == "human"]
    signals = risk.signals(draft, facts, said, has_changed=bool(state["changes"]))
    reasons = [(why, number) for signal, why, number in _REASONS if signal in signals]
    args = {
        "amount": draft["amount"],
        "payee": facts["name"],
        "sort_code": facts["sort_code"],
        "account_number": facts["account_number"],
        "from_account": draft["source"],
    }
    answer = ASKER.ask(
        state,
        f"Transfer to a {'saved' if facts['saved'] else 'new'} payee",
        action=gate.Action(
            name="transfer", args=args | ({"reference": draft["reference"]} if draft["reference"] else {})
        ),
        editable={"amount": gate.amount_field(CURRENCY, maximum=amount)},
        allowed=["approve", "edit", "reject", "respond"],
        amount=gate.Money(value=amount, currency=CURRENCY, argument="amount"),
        risk=risk.rate(amount, signals),
        signals=signals,
        why=reasons[0][0] if reasons else "The customer asked to pay a saved payee",
        evidence=[
            *_lowerings(draft),
            *_records(state, draft, facts),
            *_cited([number for _, number in reasons if number]),
        ],
        then=["read_afresh", "pay", "read_back"],
        consequences={
            "approve": f"{pounds(amount)} goes to {facts['name']}. If anything has changed, it returns for review.",
            "edit": f"Your lower amount goes to {facts['name']}.",
            "reject": "No money moves. The customer is told no, but not your reason.",
            "respond": "No money moves. Your words go to the customer, who can write again.",
        },
    )
    return State(approval=answer.as_json())


def escalate(state: State) -> State:
    return aside(state, ASKER.hand_over(state, "Answer a customer’s message", why="The model could not be relied on"))


def _lowerings(draft: Draft) -> list[gate.Evidence]:
    rows = [
        {"from": pounds(each["before"]), "to": pounds(each["after"]), "why": each["message"]}
        for each in draft.get("lowerings", [])
    ]
    return [gate.Evidence(title="Why the amount was lowered", source="A reviewer", data=rows)] if rows else []


def _records(state: State, draft: Draft, facts: Facts) -> list[gate.Evidence]:
    profile = state["profile"]
    saved = facts["saved"]
    namesake = facts["namesake"]
    listed = facts["screening"]["sanctions"]
    assert profile is not None

    def record(title: str, source: str, data: object, *flags: gate.Flag, text: str = "") -> gate.Evidence:
        read_at = datetime.fromisoformat(facts["read_at"])
        return gate.Evidence(
            title=title, kind="record", source=source, read_at=read_at, text=text, data=data, flags=flags
        )

    account = {
        "customer": f"{profile['name']}, account {draft['source']}",
        "available": pounds(facts["balance"]),
        "left_afterwards": pounds(Decimal(facts["balance"]) - Decimal(draft["amount"])),
    }
    if facts["unsettled"]:
        account["outcome_unknown"] = ", ".join(map(pounds, facts["unsettled"]))
    payee = {
        "checked": f"{facts['name']}, {facts['sort_code']} {facts['account_number']}",
        "saved": f"Yes, last changed on {day(saved['changed_at'])}" if saved else "No",
        "paid_lately": "; ".join(f"{pounds(row['amount'])} on {day(row['at'])}" for row in facts["history"])
        or "Nothing",
    }
    if namesake:
        payee["saved"] = f"With other details: {namesake['sort_code']} {namesake['account_number']}"
    sanctions = sanctions_flag(listed)
    changes = " ".join(f"{change}." for change in state["changes"])
    return [
        *([record("Changed since the last approval", "Core banking", None, text=changes)] if changes else []),
        record("Payee", "Payee checks", payee, _NAME_CHECKS[facts["screening"]["name_check"]], sanctions),
        record("Account", "Core banking", account),
    ]


def _cited(numbers: Sequence[str]) -> list[gate.Evidence]:
    cited = [in_force()[f"Payments policy, section {number}"] for number in dict.fromkeys(numbers)][:2]
    return [
        gate.Evidence(title=each.citation, kind="cited", source="Policy library", version=each.version, text=each.text)
        for each in cited
    ]
