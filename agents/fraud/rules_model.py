"""The script by which each role's model works: read your record, then hand the case on or propose a decision."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, BaseMessage, ToolCall

from .bank import ACT
from .opinions import OPINIONS
from .state import RECORDS, CaseFile, Role, View, case_file


def calling(tool: str, **arguments: Any) -> AIMessage:
    return AIMessage("", tool_calls=[ToolCall(name=tool, args=arguments, id=f"call_{uuid4().hex}")])


def _next_to_see(role: Role, view: View, case: CaseFile) -> Role:
    """Whoever has not seen the case, then whoever disagrees, and then the case handler, who proposes."""
    views: dict[Role, View] = {each["by"]: each["view"] for each in case.hand_overs}
    views[role] = view
    for analyst in RECORDS:
        if analyst not in views:
            return analyst
    if {"freeze", "release"} <= set(views.values()):
        return next(analyst for analyst in RECORDS if views[analyst] not in (view, "undecided"))
    return "case_handler"


def _next_move(role: Role, case: CaseFile) -> AIMessage:
    customer_id = case.account.customer_id
    if role != "arbiter" and RECORDS[role] not in case.results:
        return calling(RECORDS[role], customer_id=customer_id)
    if role != "arbiter" and case.failed_reads():
        return calling("hand_over", to="arbiter", view="undecided", note=" ".join(case.failed_reads()))
    view, note = OPINIONS[role](case)
    to = role if role == "arbiter" else _next_to_see(role, view, case)
    if to == role:
        return calling(ACT, customer_id=customer_id, decision=view, reason=note)
    return calling("hand_over", to=to, view=view, note=note)


def play(role: Role, messages: Sequence[BaseMessage]) -> AIMessage:
    """The role's next message. Once a reviewer has decided, whichever way, nothing more is proposed."""
    case = case_file(messages)
    return AIMessage("") if ACT in case.results else _next_move(role, case)
