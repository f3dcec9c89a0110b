"""The chat model that plays each role by rules: read your record, then hand the case on or propose a decision."""

from typing import Any, Self
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.outputs import ChatGeneration, ChatResult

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


class RulesModel(BaseChatModel):
    role: Role

    @property
    def _llm_type(self) -> str:
        return "rules"

    def bind_tools(self, tools: object, **options: object) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: object, **__: object) -> ChatResult:
        case = case_file(messages)
        # Whatever the reviewer decided, nothing more is proposed.
        move = AIMessage("") if ACT in case.results else _next_move(self.role, case)
        return ChatResult(generations=[ChatGeneration(message=move)])
