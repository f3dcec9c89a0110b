"""Reading an Agent Server's JSON for a run: whose it is, how it ended, and what the next run must be given."""

from collections.abc import Iterable, Mapping
from typing import Any

from .server import parse_time

TAG = "merehaven"
CHECK = "/check"
"""Ends the tag of a run that only has the nodes ask again."""
UNDER_WAY = ("pending", "running")

_SET_BY_THE_SERVER = ("run_id", "thread_id", "graph_id", "assistant_id", "thread_ts", TAG)
_ITS_PREFIXES = ("__", "langgraph_", "checkpoint_")


def tag_of(run: Any) -> str:
    """The tag of a run of ours, or "". `langgraph dev` keeps a run's metadata, and Aegra its config."""
    configurable = (run.get("config") or {}).get("configurable") or {}
    return str((run.get("metadata") or {}).get(TAG) or configurable.get(TAG) or "")


def latest(runs: Iterable[Any]) -> Any:
    return max(runs, key=lambda run: parse_time(run["created_at"]), default=None)


def has_failed(run: Any) -> bool:
    """Whether the run failed. Aegra, whose runs have no `kwargs`, also calls a run that paused "interrupted"."""
    return run["status"] in ("error", "timeout") or (run["status"] == "interrupted" and "kwargs" in run)


def options_of(runs: Iterable[Any]) -> dict[str, Any]:
    """What the latest run by another client was given. LangGraph keeps none of it for the thread."""
    run = latest(each for each in runs if not tag_of(each))
    given = (run.get("kwargs") or run) if run else {}
    return {
        "context": _callers_own(given.get("context")),
        "configurable": _callers_own((given.get("config") or {}).get("configurable")),
        "interrupt_before": given.get("interrupt_before") or None,
        "interrupt_after": given.get("interrupt_after") or None,
        "takes_both": bool(run) and "kwargs" not in run,
    }


def _callers_own(values: Mapping[str, Any] | None) -> dict[str, Any]:
    own = {
        key: value
        for key, value in (values or {}).items()
        if key not in _SET_BY_THE_SERVER and not key.startswith(_ITS_PREFIXES)
    }
    if not own.get("user_id"):  # The server leaves an empty one where it has no user.
        own.pop("user_id", None)
    return own


def arguments_for(options: Mapping[str, Any], *, tag: str, step_limit: int) -> dict[str, Any]:
    """Build the arguments for `runs.create`.

    LangGraph's server refuses a context beside a `configurable`, and copies each to the other.
    """
    context = options["context"]
    configurable = options["configurable"]
    if options["takes_both"]:
        configurable = configurable | {TAG: tag}
    elif context and configurable.keys() <= context.keys():
        configurable = {}
    else:
        configurable = configurable | context | {TAG: tag}
        context = {}
    return {
        "metadata": {TAG: tag},
        "config": {"configurable": configurable, "recursion_limit": step_limit},
        "context": context or None,
        "interrupt_before": options["interrupt_before"],
        "interrupt_after": options["interrupt_after"],
    }
