"""Steps on an Agent Server that may have acted: naming them, going on without one, and keeping a trial from any."""

from collections.abc import Collection
from typing import Any

from ...domain.agent_settings import EVERY_STEP
from ...domain.proposals import Action
from ...domain.steps import APPROVAL_NODE, Gated, UnfinishedStep
from ...domain.values import as_text, to_json
from ..base import TrialStopped
from .session import Session


def unfinished_step(
    session: Session, snapshot: Any, *, run_id: str, repeatable: Collection[str]
) -> UnfinishedStep | None:
    """Describe the step that may have acted. The server does not say which tasks began, so they count as one."""
    tasks = [task for task in snapshot["tasks"] if task.get("result") is None and task["name"] in snapshot["next"]]
    nodes = list(dict.fromkeys(task["name"] for task in tasks))
    calls = _unanswered_calls(snapshot) if set(nodes) <= _tool_nodes(session) else []
    is_agent = any(node["id"] == APPROVAL_NODE for node in session.graph_json["nodes"])
    harmless = {*repeatable, APPROVAL_NODE, *(["model"] if is_agent else [])}
    if EVERY_STEP in harmless or set(nodes) <= harmless or (calls and all(call["name"] in harmless for call in calls)):
        return None
    step = UnfinishedStep(
        attempt=run_id,
        node=to_json(", ".join(nodes)),
        calls=[Action(name=to_json(call["name"]), args=to_json(call["args"])) for call in calls],
        gives="nothing",
    )
    is_entrypoint = (snapshot.get("metadata") or {}).get("source") == "input"
    if len(tasks) > 1 or len(calls) > 1 or is_entrypoint or tasks[0].get("state"):
        return step
    return step.model_copy(update={"gives": "tool_result" if calls else "state"})


def go_on_without(session: Session, step: UnfinishedStep, *, tag: str) -> None:
    with session.translate_errors():
        update = step.result or {}
        if step.calls:
            (call,) = _unanswered_calls(session.snapshot())
            message = {"type": "tool", "name": call["name"], "tool_call_id": call["id"], "content": step.result}
            update = {"messages": [message]}
        session.client.threads.update_state(session.id, update, as_node=step.node)
    go_on_after(session, step, tag=tag)


def is_left_behind(session: Session, step: UnfinishedStep) -> bool:
    """Whether an update of the state has moved the thread past this step."""
    snapshot = session.snapshot()
    return _is_an_update(snapshot) and step.node not in snapshot["next"]


def has_discarded_answer(session: Session) -> bool:
    """Whether the thread's last checkpoint is an update of nothing, which leaves a stuck answer behind."""
    with session.translate_errors():
        if not _is_an_update(snapshot := session.snapshot()) or any(task.get("error") for task in snapshot["tasks"]):
            return False
        newer, older = session.client.threads.get_history(session.id, limit=2)
    return (newer["values"], newer["next"]) == (older["values"], older["next"])


def _is_an_update(snapshot: Any) -> bool:
    return bool((snapshot.get("metadata") or {}).get("source") == "update")


def go_on_after(session: Session, step: UnfinishedStep, *, tag: str) -> None:
    """Run on from a step whose result has been written for it, unless a breakpoint comes next."""
    with session.translate_errors():
        due = session.snapshot()["next"]
        goes_on = due and not session.stops_between([step.node], due)
    if goes_on:
        session.run(tag)


def require_ungated(session: Session, snapshot: Any, gated: Gated) -> None:
    """Raises TrialStopped if the next step could run something gated."""
    due = snapshot["next"]
    if nodes := sorted(set(due) & set(gated.nodes)):
        raise TrialStopped(nodes[0], may_ask=False)
    if inner := sorted(set(due) & session.client.assistants.get_subgraphs(session.assistant()).keys()):
        raise TrialStopped(inner[0], may_ask=True)  # The server cannot be told to stop inside it.
    calls = [as_text(call["name"]) for call in _unanswered_calls(snapshot) if call["name"] in gated.tools]
    if calls and not all(node.endswith(".after_model") for node in due):
        raise TrialStopped(calls[0], may_ask=True)


def _tool_nodes(session: Session) -> set[str]:
    return {"tools"} | {node["id"] for node in session.graph_json["nodes"] if "__tools" in (node.get("metadata") or {})}


def _unanswered_calls(snapshot: Any) -> list[Any]:
    """The tool calls of the model's latest message that have no result yet."""
    values = snapshot["values"]
    messages = [each for each in (isinstance(values, dict) and values.get("messages")) or () if isinstance(each, dict)]
    places = [place for place, message in enumerate(messages) if message.get("type") == "ai"]
    if not places:
        return []
    answered = {message.get("tool_call_id") for message in messages[places[-1] :]}
    return [call for call in messages[places[-1]].get("tool_calls") or () if call.get("id") not in answered]
