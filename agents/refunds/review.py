"""Nodes that ask a person. They run again on every resume, so they read nothing but the state."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from reviews import gate

from ..asking import Asker
from ..bank.models import CURRENCY
from ..chat import fault_in
from ..wording import day, pounds
from .state import State

ASKER = Asker(graph="refunds/2", tools="billing/1")
_WHY_ESCALATED = {
    "conflict": "The records conflict",
    "too_old": "Outside the refund window",
    "lookup_failed": "A lookup failed twice",
}


def propose_refund(state: State) -> State:
    diagnosis = state["diagnosis"]
    invoice = state["invoice"]
    assert diagnosis is not None
    assert invoice is not None
    amount = Decimal(diagnosis["surplus"])
    repeated = bool(state["earlier_duplicates"])
    answer = ASKER.ask(
        state,
        "Refund a duplicate charge",
        action=gate.Action(
            name="refund",
            args={"amount": str(amount), "invoice": invoice["number"], "customer": state["customer_id"]},
        ),
        editable={
            "amount": gate.amount_field(CURRENCY, maximum=Decimal(diagnosis["paid"]) - Decimal(diagnosis["refunded"]))
        },
        allowed=["approve", "edit", "reject", "respond"],
        amount=gate.Money(value=amount, currency=CURRENCY, argument="amount"),
        risk="high" if amount >= 1000 else "medium" if amount >= 250 or repeated else "low",
        signals=["repeat_duplicate"] if repeated else [],
        why=f"Invoice {invoice['number']} was overpaid",
        evidence=_evidence(state),
        then=["pay", "read_back", "reply"],
        consequences={
            "approve": f"{pounds(amount)} is paid into the customer’s account.",
            "edit": "Your amount is paid into the customer’s account.",
            "reject": "No money moves. The agent receives your reason, and tells the customer no.",
            "respond": "No money moves. Your words go to the customer, who can write again.",
        },
    )
    return State(approval=answer.as_json())


def escalate(state: State) -> State:
    diagnosis = state["diagnosis"]
    has_model_failed = bool(fault_in(state["consulted"]))
    why = _WHY_ESCALATED[diagnosis["finding"] if diagnosis else "lookup_failed"]
    answer = ASKER.ask(
        state,
        "Look into a billing query",
        question="I cannot settle this from the records. What should I tell the customer?",
        risk="medium",
        why="The model could not be relied on" if has_model_failed else why,
        evidence=[] if has_model_failed else _evidence(state),
        then=["reply"],
        consequences={"respond": "No money moves. Your words go to the customer."},
    )
    return State(approval=answer.as_json())


def _evidence(state: State) -> list[gate.Evidence]:
    account = state["account"]
    invoice = state["invoice"]
    policy = state["policy"]
    diagnosis = state["diagnosis"]
    read_at = datetime.fromisoformat(state["read_at"])

    def record(title: str, data: Any, source: str = "Billing") -> gate.Evidence:
        return gate.Evidence(title=title, kind="record", source=source, read_at=read_at, data=data)

    explanation = diagnosis["explanation"] if diagnosis else "The lookup of the account failed twice."
    pieces = [gate.Evidence(title="Diagnosis", kind="analysis", source="Rules", read_at=read_at, text=explanation)]
    if account and invoice:
        changes = [c for c in state["plan_history"] or () if c["invoice"] == invoice["number"]]
        moves = "; ".join(
            f"{c['old_plan']} to {c['new_plan']} on {day(c['changed_on'])}, {pounds(c['prorated'])}" for c in changes
        )
        facts = {
            "customer": f"{account['name']}, {account['plan']} plan",
            "invoice": f"{invoice['number']}: {invoice['description']}",
            "amount_due": pounds(invoice["amount"]),
            "plan_changes": "Could not be read" if state["plan_history"] is None else moves or "None on this invoice",
        }
        pieces.append(record("Account and invoice", facts))
    if state["movements"] is not None:
        rows = [
            {
                "entry": row["reference"],
                "when": f"{day(row['at'])}, {row['at'][11:16]} UTC",
                "kind": row["kind"].capitalize(),
                "amount": pounds(row["amount"]),
            }
            for row in state["movements"]
        ]
        pieces.append(record("Charges and refunds", rows, "Core ledger"))
    if earlier := state.get("earlier_duplicates"):
        rows = [
            {"invoice": item["invoice"], "refunded": pounds(item["amount"]), "on": day(item["at"])} for item in earlier
        ]
        pieces.append(
            gate.Evidence(
                title="Earlier duplicates",
                kind="analysis",
                source="The agent’s memory",
                read_at=read_at,
                data=rows,
            )
        )
    if policy:
        title = f"Refund policy, section {policy['section']}"
        pieces.append(
            gate.Evidence(
                title=title,
                kind="cited",
                source="Policy library",
                version=str(policy["version"]),
                read_at=read_at,
                text=policy["text"],
            )
        )
    return pieces
