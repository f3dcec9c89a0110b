"""Remembering a customer from one thread to the next. What people say is stored as a claim, never as a fact."""

import hashlib

from langgraph.config import get_store

from .reading import split
from .state import Claim, State

_SHOWN = 10
_READ = 200


def _namespace(state: State) -> tuple[str, ...]:
    return ("copilot", "claims", state["customer_id"])


def recall(state: State) -> State:
    stored = [
        Claim(said=each.value["said"], noted_at=each.value["noted_at"])
        for each in get_store().search(_namespace(state), limit=_READ)
    ]
    new = [Claim(said=said[:500], noted_at=state["read_at"]) for said in split(state["message"])[0]]
    latest = {claim["said"]: claim for claim in sorted([*stored, *new], key=lambda claim: claim["noted_at"])}
    return State(claims=sorted(latest.values(), key=lambda claim: claim["noted_at"])[-_SHOWN:])


def remember(state: State) -> State:
    """Store what was said. It runs last, so nothing is written before a review. The same words have the same key."""
    for claim in state["claims"]:
        if claim["noted_at"] == state["read_at"]:
            key = hashlib.sha256(claim["said"].encode()).hexdigest()[:16]
            get_store().put(_namespace(state), key, {"kind": "claim", **claim})
    return State()
