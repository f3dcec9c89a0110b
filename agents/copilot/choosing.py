"""How every supervisor chooses who speaks next. A model may choose, but may leave out nobody who is required."""

from collections.abc import Sequence
from typing import Literal

from pydantic import create_model

from .. import chat
from . import reading
from .state import Brief

MAX_TURNS = 6
FINISH = "finish"


class Choice(chat.Reply):
    next: str


class Chooser:
    def __init__(self, prompt_name: str, supervised: str, members: Sequence[str]) -> None:
        options = Literal[(*members, FINISH)]  # type: ignore[valid-type]
        self._prompt = chat.Prompt(
            prompt_name,
            create_model("Choice", __base__=Choice, next=(options, ...)),
            f"You supervise {supervised} for a bank's relationship manager: {', '.join(members)}. Choose who should "
            "speak next, or finish. Hear everyone who is required before you finish.",
        )

    def choose(
        self, state: Brief, *, required: Sequence[str], wanted: Sequence[str], heard: Sequence[str]
    ) -> tuple[str, list[chat.Use]]:
        """The next member, or FINISH, and the model's calls so far. The rules hear the required, then the wanted."""
        waiting = [name for name in (*required, *wanted) if name not in heard]

        def check(reply: Choice) -> str:
            is_early = reply.next == FINISH and waiting and (waiting[0] in required or not heard)
            return f"It finished without hearing from {waiting[0].replace('_', ' ')}." if is_early else ""

        request = reading.split(state["message"])[1]
        facts = {"name": state["name"], "request": request, "required": required, "heard": heard}
        rules = Choice(next=waiting[0] if waiting else FINISH)
        choice, consulted = self._prompt.consult(state["consulted"], facts, rules=rules, check=check)
        return choice.next, consulted
