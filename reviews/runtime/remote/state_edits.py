"""Passing a breakpoint on an Agent Server, with a person's values in the state and on the route that they give."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...domain.threads import Proceed
from ...domain.values import JsonObject, same, to_json
from ...models import Trouble
from ..base import RunFailed
from .session import Session


def proceed(session: Session, reply: Proceed, *, tag: str) -> None:
    if not (reply.changes or reply.updates):
        session.run(tag)
        return
    with session.translate_errors():
        approved = set(session.snapshot()["next"])
        ran = session.just_ran()
        # A route that no edge gives came from a node's own `Command`. An update forgets it, and no edit changes it.
        commanded = approved - _routes(session, ran)
        if reply.updates:
            _update(session, reply.updates, ran)
        _replace(session, reply.changes, ran)
        wanted = _routes(session, ran) | commanded
        forgotten = sorted(wanted - set(session.snapshot()["next"]))
        needs_review = bool((wanted - approved) & session.breakpoints("before"))
    if needs_review and forgotten:
        raise RunFailed(Trouble.RAISED, "The edit leads to another breakpoint, at which the server cannot stop.")
    if forgotten:
        session.run(tag, command={"goto": forgotten})
    elif wanted and not needs_review:
        session.run(tag)


def _routes(session: Session, ran: Sequence[str]) -> set[str]:
    """Where the edges of these nodes lead from the state as it now stands."""
    found: set[str] = set()
    for node in ran:
        _update(session, {}, [node])
        found.update(session.snapshot()["next"])
    return found


def _update(session: Session, values: Mapping[str, object], ran: Sequence[str]) -> None:
    session.client.threads.update_state(session.id, dict(values), as_node=ran[0] if ran else None)


def _replace(session: Session, changes: Mapping[str, object], ran: Sequence[str]) -> None:
    """Set state values exactly. Only reading back can show whether a key has a reducer."""
    if not changes:
        return
    _update(session, changes, ran)
    snapshot: Any = session.snapshot()
    if merged := _differing(changes, snapshot["values"]):
        _update(session, {key: {"__overwrite__": changes[key]} for key in merged}, ran)
        snapshot = session.snapshot()
    if wrong := _differing(changes, snapshot["values"]):
        raise RunFailed(Trouble.RAISED, f"The server would not set “{wrong[0]}” to the edited value.")


def _differing(wanted: Mapping[str, object], values: JsonObject) -> list[str]:
    return [key for key, value in wanted.items() if not same(to_json(value), to_json(values.get(key)))]
