"""Reading the loop's messages: what was called, what came back, and what follows from it."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from .state import Step, Topic, Trace
from .tools import ask_underwriter


def trace_of(messages: Sequence[BaseMessage]) -> Trace:
    turns = [each for each in messages if isinstance(each, AIMessage)]
    results = {each.tool_call_id: each for each in messages if isinstance(each, ToolMessage)}
    steps = [
        Step(tool=call["name"], args=call["args"], result=got.text, facts=got.artifact, is_error=got.status == "error")
        for turn in turns
        for call in turn.tool_calls
        if (got := results.get(call["id"] or ""))
    ]
    return Trace(steps=steps, consulted=[use for turn in turns for use in turn.response_metadata.get("consulted", ())])


def findings(steps: Sequence[Step]) -> dict[str, dict[str, Any]]:
    """The latest records from each check."""
    return {step["tool"]: step["facts"] for step in steps if step["facts"] is not None}


def questions(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step["tool"] == ask_underwriter.name]


def doubts(steps: Sequence[Step]) -> list[Topic]:
    """What only an underwriter can settle."""
    found = findings(steps)
    job = found.get("check_employment")
    office = found.get("check_public_office", {}).get("office")
    raised: dict[Topic, object] = {"income": job and job["stated"] > job["confirmed"], "office": office}
    return [topic for topic, is_so in raised.items() if is_so]


def rows(steps: Sequence[Step]) -> list[dict[str, str]]:
    return [
        {"step": step["tool"].replace("_", " ").capitalize(), "result": " ".join(step["result"].split())}
        for step in steps
    ]
