"""The final letter and its format check. It names no total: that is added from the ledger, once it is paid."""

from collections.abc import Iterable

from .. import chat, duty
from ..figures import stray_figure
from .grievances import ABOUT
from .state import Grievance, State

OMBUDSMAN = "Financial Ombudsman Service"
_RIGHTS = (
    f"This is our final response. If you are not satisfied, you may go to the {OMBUDSMAN} within six months, "
    "free of charge."
)
_OPEN = chat.Prompt(
    "complaints.open",
    chat.Paragraph,
    "Write the opening two sentences of a bank's final response to a complaint. Apologise only for what is upheld. "
    "Promise nothing, and give no figure.",
)


def write(state: State) -> State:
    merits = state["merits"]
    facts = {
        "upheld" if is_so else "not_upheld": [ABOUT[kind] for kind in merits if merits[kind]["is_upheld"] == is_so]
        for is_so in (True, False)
    }
    sorry = f" We are sorry for {' and '.join(facts['upheld'])}." if facts["upheld"] else ""
    opening, consulted = _OPEN.consult(
        state["consulted"],
        facts,
        rules=chat.Paragraph(text=f"Thank you for telling us about this. We have looked into it.{sorry}"),
        check=lambda reply: stray_figure(reply.text, facts),
    )
    findings = [
        f"About {ABOUT[kind]}: we {'uphold' if merit['is_upheld'] else 'do not uphold'} your complaint. "
        + merit["finding"]
        for kind, merit in merits.items()
    ]
    checked = duty.check(
        "\n\n".join([f"Dear {state['name']},", opening.text, *findings, _RIGHTS]), signs=state["signs"]
    )
    return State(letter=checked["text"], checked=checked, consulted=consulted)


def lacks_finding(state: State) -> str:
    return " ".join(f"{fault}." for fault in _unanswered(state["letter"], state["merits"]))


def check_format(state: State) -> State:
    """List the grievances that the letter leaves out, judged against the complaint and not the plan.

    A grievance that a reviewer or a model left out of the plan is still unanswered.
    """
    return State(format_faults=_unanswered(state["letter"], [*state["grievances"], *state["named"]]))


def _unanswered(letter: str, grievances: Iterable[Grievance]) -> list[str]:
    return [
        f"It does not answer the grievance about {ABOUT[kind]}"
        for kind in dict.fromkeys(grievances)
        if f"About {ABOUT[kind]}:" not in letter
    ]


def lacks_formality(state: State) -> str:
    needed = {
        f"Dear {state['name']}": "It does not address the customer.",
        OMBUDSMAN: "It does not name the ombudsman.",
        "six months": "It does not give the ombudsman’s time limit.",
    }
    return " ".join(fault for words, fault in needed.items() if words not in state["letter"])
