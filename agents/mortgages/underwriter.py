"""What drives the loop: the configured model while its moves are sound, and otherwise rules."""

from collections.abc import Sequence
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from .. import chat
from . import answers, trace
from .state import Step, Topic
from .tools import READS, TOOLS, ask_underwriter, check_affordability

INSTRUCTIONS = (
    "You triage a mortgage application. Run every check. If the stated income is more than the employer confirms, or "
    "the applicant is politically exposed, ask the underwriter, one topic at a time. Ask again if the answer is not "
    "plain. Check affordability last, on the confirmed income unless the underwriter gives another. Then say that you "
    "have finished."
)
_VERSION = chat.version_of("mortgages.triage", INSTRUCTIONS, [convert_to_openai_tool(each) for each in TOOLS])
_MOST_AT_ONCE = len(READS) + 1
Move = tuple[str, dict[str, Any]]


def _asking(steps: Sequence[Step], topic: Topic) -> Move:
    return ask_underwriter.name, {"topic": topic, "question": answers.question(steps, topic)}


def next_moves(steps: Sequence[Step]) -> list[Move]:
    """What the rules would do now. Nothing, once the work is done or cannot be."""
    found = trace.findings(steps)
    tried = {step["tool"] for step in steps}
    if any(step["is_error"] for step in steps) or answers.obstacle(steps):
        return []
    if untried := [each.name for each in READS if each.name not in tried]:
        return [(name, {}) for name in untried]
    if topics := answers.unsettled(steps):
        return [_asking(steps, topics[0])]
    if found.get(check_affordability.name, {}).get("income") != (income := answers.income_to_use(steps)):
        return [(check_affordability.name, {"yearly_income": income})]
    return []


def _models_moves(messages: Sequence[BaseMessage], steps: Sequence[Step]) -> list[Move]:
    reply = chat.call(lambda model: model.bind_tools(TOOLS).invoke(messages))
    moves = [(call["name"], call["args"]) for call in reply.tool_calls]
    if reply.invalid_tool_calls or len(moves) > _MOST_AT_ONCE:
        raise chat.Failed("Its tool calls were malformed.")
    if not moves and next_moves(steps):
        raise chat.Failed("It stopped before the checks were done.")
    for name, args in moves:
        _check(name, args, steps)
    if sum(name == ask_underwriter.name for name, _ in moves) > 1:
        raise chat.Failed("It asked more than one question at once.")
    return [_asking(steps, args["topic"]) if name == ask_underwriter.name else (name, args) for name, args in moves]


def _check(name: str, args: dict[str, Any], steps: Sequence[Step]) -> None:
    if name == check_affordability.name:
        if args != {"yearly_income": answers.income_to_use(steps)} or not args["yearly_income"]:
            raise chat.Failed("It used an income that neither the employer nor an underwriter gave.")
    elif name == ask_underwriter.name:
        if args.get("topic") not in answers.unsettled(steps):
            raise chat.Failed("It asked about something that was not in doubt.")
    elif args or name not in [each.name for each in READS]:
        raise chat.Failed("It called a tool that does not exist, or with arguments that it does not take.")


class Underwriter(BaseChatModel):
    """A chat model that picks the real one or the rules at each call. `create_agent` needs one when it is built."""

    @property
    def _llm_type(self) -> str:
        return "underwriter"

    def bind_tools(self, tools: object, **options: object) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: object, **__: object) -> ChatResult:
        so_far = trace.trace_of(messages)
        moves = next_moves(so_far["steps"])
        uses = []
        if chat.is_wanted(so_far["consulted"]) and not answers.obstacle(so_far["steps"]):
            try:
                moves = _models_moves(messages, so_far["steps"])
                fault = ""
            except chat.Failed as failure:
                fault = str(failure)
            uses.append(chat.Use(model=chat.model_name(), prompt=_VERSION, fault=fault))
        calls = [ToolCall(name=name, args=args, id=f"call_{len(messages)}_{n}") for n, (name, args) in enumerate(moves)]
        message = AIMessage("" if calls else "Finished.", tool_calls=calls, response_metadata={"consulted": uses})
        return ChatResult(generations=[ChatGeneration(message=message)])
