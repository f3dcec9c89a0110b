"""Asking through the gate, with an honest account of what produced the proposal.

Everything comes from the state. A node that asks runs again on resume, and must then ask for the same thing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reviews import gate

from .chat import Use, fault_in
from .turns import Context, whole_request


def author(consulted: Sequence[Use]) -> str:
    """The models whose answers were used, or "rules"."""
    used = " and ".join(dict.fromkeys(use["model"] for use in consulted if not use["fault"]))
    if failed := next((use["model"] for use in consulted if use["fault"]), ""):
        return f"{used}, then rules" if used else f"rules, after {failed} failed"
    return used or "rules"


@dataclass(frozen=True, kw_only=True)
class Asker:
    graph: str
    tools: str

    def ask(
        self,
        state: Context,
        title: str,
        *,
        evidence: Sequence[gate.Evidence],
        signals: Sequence[str] = (),
        **terms: Any,
    ) -> gate.Answer:
        """Ask through the gate, saying which model was used and if it failed. `terms` go on to `gate.ask`."""
        consulted = state.get("consulted", [])
        route = {"graph": self.graph, "model": author(consulted), "tools": self.tools}
        if consulted:
            route["prompt"] = ", ".join(dict.fromkeys(use["prompt"] for use in consulted))
        if fault := fault_in(consulted):
            flags = (gate.Flag(text="Its answer was not used", tone="bad"),)
            source = consulted[-1]["model"]
            failure = gate.Evidence(title="The model failed", kind="analysis", source=source, text=fault, flags=flags)
            evidence = [failure, *evidence]
            signals = ["model_failed", *signals]
        subject = state.get("customer_id", "")
        return gate.ask(title, evidence=evidence, signals=signals, subject=subject, route=route, **terms)

    def hand_over(self, state: Context, title: str, *, why: str, evidence: Sequence[gate.Evidence] = ()) -> str:
        """Ask a person what to reply, and return their words. It is a question, so no rule can answer it."""
        answer = self.ask(
            state,
            title,
            question="I cannot settle this myself. What should I reply?",
            why=why,
            risk="medium",
            evidence=evidence,
            consequences={"respond": "Nothing is carried out. Your words are the agent’s reply."},
        )
        return str(answer.value)


def record(state: Context, title: str, source: str, data: object, *flags: gate.Flag) -> gate.Evidence:
    read_at = datetime.fromisoformat(state["read_at"])
    return gate.Evidence(title=title, kind="record", source=source, read_at=read_at, data=data, flags=flags)


def analysis(title: str, data: object = None, *flags: gate.Flag, text: str = "") -> gate.Evidence:
    return gate.Evidence(title=title, kind="analysis", data=data, text=text, flags=flags)


def request(state: Context, title: str = "The request") -> gate.Evidence:
    """A colleague's message, as evidence. Only a customer's is shown as the conversation."""
    return gate.Evidence(title=title, source="A colleague", text=whole_request(state))


def sanctions_flag(listing: str) -> gate.Flag:
    if listing:
        return gate.Flag(text=f"Sanctions: matches {listing}", tone="bad")
    return gate.Flag(text="Sanctions: clear", tone="ok")
