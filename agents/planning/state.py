"""What a thread keeps about its plan. Paused threads hold these keys, so none may be renamed."""

from collections.abc import Sequence
from typing import TypedDict


class Planning(TypedDict, total=False):
    proposed: list[str]
    """The steps that wait to be agreed."""
    todo: list[str]
    done: list[str]
    missed: str
    """How the first step of `todo` fell short of its expected output."""
    offered: list[str]
    """The steps of every new plan so far. A finding that a reviewer has turned down is not raised again."""
    why_replanned: str
    replans: int
    obstacle: str
    """Why a person must take over."""


def starting(steps: Sequence[str]) -> Planning:
    """The update that forgets any earlier plan, and proposes these steps as the first."""
    fresh = Planning(todo=[], done=[], missed="", offered=[], why_replanned="", replans=0, obstacle="")
    return fresh | Planning(proposed=list(steps))
