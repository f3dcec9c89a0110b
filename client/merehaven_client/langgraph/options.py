"""A run's options: what new input may be given, and how a resume gets them back. LangGraph forgets them in between."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.types import Command

from ..routes import About
from .record import Position

ResumeWith = Callable[[str], Mapping[str, Any]]
"""Takes a thread's id, and gives the `context` and the `config` with which to resume it."""

REQUEST = "merehaven_request"
"""In the metadata of each checkpoint of a resumed run: the request whose answer it uses."""
DECISIONS = "merehaven_decisions"
"""Beside it: the type of each of that answer's decisions by its id, as JSON."""
_ABOUT = ("subject", "requested_by", "reference")
_NOT_THE_CALLERS = ("source", "step", "parents", "run_id")
_NOT_THE_CALLERS_PREFIXES = ("merehaven_", "langgraph_", "checkpoint_", "ls_", "lc_")


def thread_id_in(config: RunnableConfig) -> str:
    thread_id = str(config.get("configurable", {}).get("thread_id") or "")
    if not 0 < len(thread_id) <= 200:
        raise ValueError('Give {"configurable": {"thread_id": …}}, with an id of up to 200 characters.')
    return thread_id


def check_new_input(value: object, config: RunnableConfig, options: Mapping[str, Any], can_resume_with: bool) -> None:
    configurable = config.get("configurable", {})
    if value is None or isinstance(value, Command) or configurable.get("checkpoint_id"):
        raise ValueError("Give new input. None, a Command or a checkpoint_id would resume the thread with no review.")
    if options.get("interrupt_before") or options.get("interrupt_after"):
        raise ValueError("A resume would forget these breakpoints. Give them to compile() instead.")
    forgotten = [f"configurable[{key!r}]" for key, item in configurable.items() if not _is_kept(key, item)]
    if options.get("context") is not None:
        forgotten.append("context")
    if forgotten and not can_resume_with:
        remedy = 'Give resume_with=lambda thread_id: {"context": …, "config": …} where you wrap the graph.'
        raise ValueError(f"LangGraph does not keep {forgotten[0]}, so a resume would run without it. {remedy}")


def _is_kept(key: str, value: object) -> bool:
    """Whether LangGraph writes this part of `configurable` into each checkpoint's metadata."""
    if key in ("thread_id", "checkpoint_ns", "checkpoint_id") or value is None:
        return True
    return isinstance(value, str | int | float) and _is_the_callers(key) and not key.startswith("__")


def _is_the_callers(key: str) -> bool:
    return key not in _NOT_THE_CALLERS and not key.startswith(_NOT_THE_CALLERS_PREFIXES)


def take_about(options: dict[str, Any]) -> dict[str, str]:
    """Remove our own options from a run's, and return them as metadata for its checkpoints."""
    given = {name: options.pop(name, None) for name in _ABOUT}
    return {f"merehaven_{name}": str(value) for name, value in given.items() if value}


def about(position: Position) -> About:
    metadata = position.metadata
    return About(
        subject=metadata.get("merehaven_subject"),
        requested_by=metadata.get("merehaven_requested_by"),
        reference=metadata.get("merehaven_reference"),
    )


def to_resume(position: Position, resume_with: ResumeWith | None) -> tuple[RunnableConfig, dict[str, Any]]:
    """The config and the other options with which to resume the thread."""
    options = dict(resume_with(position.thread_id)) if resume_with else {}
    metadata = position.metadata
    scalars = {key: value for key, value in metadata.items() if _is_the_callers(key) and _is_kept(key, value)}
    ours = {f"merehaven_{name}": value for name, value in about(position).items() if value}
    kept: RunnableConfig = {"configurable": scalars, "metadata": ours}
    config = merge_configs(kept, options.pop("config", None), {"configurable": {"thread_id": position.thread_id}})
    return config, options | {"durability": "sync"}
