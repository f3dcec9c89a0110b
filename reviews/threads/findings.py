"""Recording what a person found of a step that may have acted."""

from ..domain.decisions import MAX_MESSAGE_LENGTH
from ..domain.errors import Conflict, Invalid
from ..domain.steps import Finding, UnfinishedStep
from ..domain.threads import RESERVED_STATE
from ..domain.values import Json, parse_json, require_exact
from ..domain.words import listed
from ..models import Thread


def record_finding(thread: Thread, *, attempt: str, finding: Finding, result: str, goes_to: str) -> UnfinishedStep:
    """Set a finding on the locked thread, which the caller saves. `attempt` may be empty if only one step waits."""
    waiting = [step for step in thread.unfinished if not step.finding and attempt in ("", step.attempt)]
    if not waiting:
        raise Conflict("Someone has already settled that attempt. Look at the thread as it now stands.")
    if len(waiting) > 1:
        raise Conflict(f"Several steps of {thread} may have acted. Settle each of them by itself.")
    found = waiting[0].model_copy(update={"finding": finding})
    if finding is Finding.ACTED:
        given = {"result": _read_result(found, result.strip()), "goes_to": _read_destination(found, goes_to)}
        found = found.model_copy(update=given)
    steps = [found if step.attempt == found.attempt else step for step in thread.unfinished]
    thread.unfinished_steps = [step.as_json() for step in steps]
    return found


def _read_destination(step: UnfinishedStep, name: str) -> str:
    if step.destinations and name not in step.destinations:
        raise Invalid.at("goes_to", "This step chooses the next one itself. Say where it would have gone.")
    return name if step.destinations else ""


def _read_result(step: UnfinishedStep, text: str) -> Json:
    if len(text) > MAX_MESSAGE_LENGTH:
        raise Invalid.at("result", f"The result is longer than {MAX_MESSAGE_LENGTH:,} characters.")
    require_exact(text, field="result")
    if step.gives == "tool_result":
        if not text:
            raise Invalid.at("result", "Write the tool’s result, such as its payment reference. The agent reads it.")
        return text
    try:
        value = parse_json(text) if text else None
    except ValueError as error:
        raise Invalid.at("result", f"The result is not valid JSON: {error}. Text needs double quotes.") from None
    require_exact(value, field="result")
    if step.gives == "state" and value is not None:
        if not isinstance(value, dict):
            raise Invalid.at("result", 'The result must be a JSON object of state to set, such as {"paid": true}.')
        if reserved := [key for key in value if key in RESERVED_STATE or key.startswith("__")]:
            raise Invalid.at("result", f"The result cannot set “{reserved[0]}”: that state is reserved.")
        if unknown := [key for key in value if step.state_keys and key not in step.state_keys]:
            raise Invalid.at("result", f"The state has no “{unknown[0]}”. It has {listed(step.state_keys, 'and')}.")
    return value
