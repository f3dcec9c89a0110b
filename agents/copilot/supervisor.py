"""The top supervisor: it reads the request, chooses which team speaks next, and reports."""

import re
from collections.abc import Sequence
from decimal import Decimal

from .. import amounts, booking
from ..bank import files
from ..bank.service import Unavailable, twice
from ..turns import answer_in, begin, clarify
from ..wording import changed_by_colleague, day, round_pounds
from . import reading
from .choosing import MAX_TURNS, Chooser
from .state import Opinion, State, findings_of
from .teams import TEAMS

_INCREASE = re.compile(rf"\b{reading.VERB}\b", re.I)
_CHOOSER = Chooser("copilot.choose", "three teams", [team.name for team in TEAMS])


def understand(state: State) -> State:
    fresh = begin(state, "facility_increase") | State(obstacle="", increase="", claims=[])
    fresh |= State(path=[], opinions={}, turns=0)
    fresh |= clarify(state, "")
    if fresh["reply"]:
        return fresh
    try:
        accounts = twice(lambda: files.FINANCIALS.read(state["customer_id"]))
        held = twice(lambda: files.EXPOSURES.read(state["customer_id"]))
    except Unavailable:
        return fresh | State(obstacle="The company’s file could not be read")
    if not (accounts and held):
        return fresh | State(reply=f"{fresh['name']} has no company on file, and I advise only on those.")
    asked = _increase(state["message"], held["overdraft_limit"])
    return fresh | State(financials=accounts, exposures=held) | asked | clarify(state, asked.get("reply", ""))


def _increase(message: str, limit: int) -> State:
    """Read the increase that a message asks for. A sum that the customer only claims is never taken for it."""
    asked = reading.split(message)[1]
    if not _INCREASE.search(asked):
        return State()
    marked = amounts.mark(amounts.in_full(asked))[0]
    amount = amounts.only_sum(asked)
    way = re.search(rf"\b(to|by) +{amounts.MARK}", marked, re.I)
    if not amount or not way or amount % 1 or not reading.INCREASE.is_in(asked):
        return State(
            reply=f"The overdraft limit is {round_pounds(limit)}, and I have proposed no change. If you want one, "
            "write “Raise the overdraft”, with “by” or “to” and one sum in whole pounds."
        )
    increase = amount - limit if way[1].lower() == "to" else amount
    if increase <= 0:
        return State(reply=f"The overdraft limit is already {round_pounds(limit)}.")
    return State(increase=str(increase))


def supervise(state: State) -> State:
    if state["obstacle"]:
        return State()
    if state["turns"] >= MAX_TURNS:
        return State(obstacle=f"The supervisor used all {MAX_TURNS} of its turns")
    asked = reading.split(state["message"])[1]
    everyone = [team.name for team in TEAMS]
    named = [team.name for team in TEAMS if team.is_named_in(asked)]
    # A message that only reports a claim asks nobody anything.
    wanted = named or (everyone if asked else [])
    required = everyone if state["increase"] else []
    choice, consulted = _CHOOSER.choose(state, required=required, wanted=wanted, heard=list(state["opinions"]))
    return State(next=choice, consulted=consulted, turns=state["turns"] + 1, team_turns=0)


def _outcome(state: State) -> list[str]:
    if not state["approval"]:
        return []
    if not answer_in(state).approved:
        return [f"The increase was refused. {answer_in(state).message}"]
    if not (made := booking.booked(state)):
        return [booking.unconfirmed("the increase", state)]
    assert state["exposures"] is not None
    limit = round_pounds(Decimal(made["amount"]) + state["exposures"]["overdraft_limit"])
    lowered = changed_by_colleague("increase", proposed=state["increase"], final=made["amount"])
    why = f" {answer_in(state).message}" if lowered else ""
    return [f"The overdraft limit is now {limit}, booked as {made['reference']}.{lowered}{why}"]


def _advice(state: State, team: str) -> str:
    findings: Sequence[Opinion] = findings_of(state, team)
    reasons = [
        f"{each['reason']} ({each['source']['citation']})" if each["source"] else each["reason"]
        for each in findings or [state["opinions"][team]]
    ]
    return f"{team.capitalize()}: {' '.join(reasons)}"


def report(state: State) -> State:
    if state["reply"]:
        return State()
    advice = [_advice(state, team) for team in state["opinions"]]
    claims = [f"Said on {day(each['noted_at'])}, and not verified: “{each['said']}”" for each in state["claims"]]
    return State(reply="\n\n".join([*_outcome(state), *advice, *claims]) or "I have nothing to add.")
