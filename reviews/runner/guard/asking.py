"""`interrupt()` in a hosted node: it returns an answer only to the question that the reviewer was shown."""

from collections.abc import Callable
from types import FrameType
from typing import Any

from langgraph._internal._constants import CONF, CONFIG_KEY_CHECKPOINT_NS, CONFIG_KEY_SCRATCHPAD, RESUME
from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, _interrupt_id

from ...domain.reasking import Shown
from ...domain.values import Json, to_json
from . import answer_use, bypass, kinds
from .step import Step


def ask(step: Step, interrupt: Callable[[], Any], value: object, caller: FrameType) -> Any:
    """Return the answer if it is for this very question, and otherwise pause. `interrupt` calls LangGraph's own."""
    with step.lock:
        try:
            answer = interrupt()
            if _may_have_answer(step, value, caller):
                return answer
            return interrupt()  # The answer has been taken away, so this pauses.
        except GraphInterrupt as pause:
            _describe(step, pause.args[0][0], caller)
            raise


def _may_have_answer(step: Step, value: object, caller: FrameType) -> bool:
    """Check the answer that LangGraph has just found. If it is for something else, drop it and all later ones."""
    configurable = step.task.config[CONF]
    answers = configurable[CONFIG_KEY_SCRATCHPAD].resume
    place = len(next(used for channel, used in reversed(step.task.writes) if channel == RESUME)) - 1
    interrupt_id = _interrupt_id(configurable[CONFIG_KEY_CHECKPOINT_NS], place)
    step.guard.reached.add(interrupt_id)
    shown = step.guard.terms.shown.get(interrupt_id)
    changed = _changed_fields(step, shown, value) if shown else []
    if changed or (shown and shown.is_bare and not _is_usable(answers[place], caller)):
        del answers[place:]
        step.task.writes.append((RESUME, list(answers)))
        step.note_changes(changed=changed)
        return False
    step.take_answer(interrupt_id, gate_action=_gate_action(value))
    return True


def _changed_fields(step: Step, shown: Shown, value: object) -> list[str]:
    serde = step.guard.serde
    # As a checkpoint would give it back, since that is the form in which it was shown.
    stored = serde.loads_typed(serde.dumps_typed(Interrupt(value)))
    return step.changed_fields(shown, to_json(stored.value))


def _is_usable(answer: object, caller: FrameType) -> bool:
    """Whether the node can use the answer. The review may date from before a deploy, with other choices or none."""
    schema = answer_use.answer_schema(caller)
    return schema is None or answer_use.accepts(schema, answer)


def _gate_action(value: Json) -> str:
    is_gate = isinstance(value, dict) and "merehaven" in value and isinstance(value.get("action"), dict)
    return str(value["action"].get("name", "")) if is_gate else ""


def _describe(step: Step, asked: Interrupt, caller: FrameType) -> None:
    step.guard.reached.add(asked.id)
    schema = answer_use.answer_schema(caller)
    step.note_changes(
        question=asked.id,
        answer_schema=schema,
        takes_any_text_as_yes=schema is None and answer_use.is_tested_for_truth(caller),
        follows_an_answer=bool(step.task.config[CONF][CONFIG_KEY_SCRATCHPAD].resume),
        route=bypass.route_to(caller, starts=kinds.entry_points_of(step.task)),
    )
