"""The node that finds the company and makes the first plan."""

import re
from typing import cast

from ..bank import files
from ..planning.state import starting
from ..turns import begin
from . import sums
from .plans import FIRST_PLAN
from .state import State

_SUBJECT = re.compile(r"\b(breach|covenant|restructur|refinanc|option)", re.IGNORECASE)


def plan(state: State) -> State:
    turn = begin(state, "restructuring_paper")
    if turn["reply"]:
        return turn
    # Only its name is taken here. Reading its figures is a step, which can fail and be tried again.
    accounts = files.FINANCIALS.stored(state["customer_id"])
    if accounts is None:
        return turn | State(reply="This customer has no company that borrows from us.")
    if not _SUBJECT.search(state["message"]):
        return turn | State(reply="I have started nothing. If they have breached a covenant, ask me for the options.")
    nothing_read = State(position=None, accounts=None, guarantee=None)
    choices = State(
        company=accounts["company"],
        options=list(sums.OPTIONS),
        scenarios=list(sums.USUAL_SCENARIOS),
    )
    return turn | nothing_read | choices | cast(State, starting(FIRST_PLAN))
