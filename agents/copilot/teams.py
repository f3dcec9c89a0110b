"""The three teams. Each is a subgraph in which a supervisor chooses among its specialists."""

import re
from collections.abc import Mapping
from typing import Any, Protocol

from langgraph.graph import END, START, StateGraph

from . import reading, specialists
from .choosing import FINISH, MAX_TURNS, Chooser
from .review import raise_increase
from .state import Brief, Opinion, findings_of

_GRAVEST_FIRST = ("Cannot say", "Opposes", "Has doubts", "Supports", "Notes")


class Specialist(Protocol):
    __name__: str

    def __call__(self, state: Brief) -> Brief: ...


def _mentions(request: str, words: str) -> bool:
    return bool(re.search(rf"\b({words})\b", request, re.I))


class Team:
    def __init__(
        self, name: str, *, words: str, members: Mapping[Specialist, str], always: tuple[str, ...] = ()
    ) -> None:
        """`words` call for the whole team, and each member's own words for that specialist. `always` speak anyway."""
        self.name = name
        self._words = words
        self._members = members
        self._always = always
        self._names = [each.__name__ for each in members]
        self._chooser = Chooser(f"copilot.{name}", f"the {name} specialists", self._names)

    def is_named_in(self, request: str) -> bool:
        return any(_mentions(request, words) for words in (self._words, *self._members.values()))

    def supervise(self, state: Brief) -> Brief:
        """Choose the next specialist, or finish."""
        if state["team_turns"] >= MAX_TURNS:
            why = f"The {self.name} supervisor used all {MAX_TURNS} of its turns"
            return self._end(state, Opinion(stance="Cannot say", reason=why, source=None)) | Brief(obstacle=why)
        findings = findings_of(state, self.name)
        if any(each["stance"] == "Cannot say" for each in findings):
            return self._finish(state)
        request = reading.split(state["message"])[1]
        named = [each.__name__ for each, words in self._members.items() if _mentions(request, words)]
        choice, consulted = self._chooser.choose(
            state,
            required=self._names if state["increase"] else self._always,
            wanted=named or self._names,
            heard=[each["specialist"] for each in findings],
        )
        chosen = self._finish(state) if choice == FINISH else Brief(next_specialist=choice)
        return chosen | Brief(consulted=consulted, team_turns=state["team_turns"] + 1)

    def _finish(self, state: Brief) -> Brief:
        """Give the gravest finding as the team's view, so that no specialist can be outvoted."""
        gravest = min(findings_of(state, self.name), key=lambda each: _GRAVEST_FIRST.index(each["stance"]))
        view = Opinion(stance=gravest["stance"], reason=gravest["reason"], source=gravest["source"])
        return self._end(state, view)

    def _end(self, state: Brief, view: Opinion) -> Brief:
        return Brief(next_specialist=FINISH, opinions=state["opinions"] | {self.name: view})

    def builder(self) -> "StateGraph[Brief, Any, Brief, Brief]":
        """The team's graph, which still needs its way in."""
        builder = StateGraph(Brief)
        builder.add_node("supervise", self.supervise)
        for specialist in self._members:
            builder.add_node(specialist)
            builder.add_edge(specialist.__name__, "supervise")
        builder.add_conditional_edges("supervise", _after_supervisor, [*self._names, END])
        return builder


def _after_supervisor(state: Brief) -> str:
    return END if state["next_specialist"] == FINISH else state["next_specialist"]


def _credits_task(state: Brief) -> str:
    """Credit advises like any team. Once every team has been heard, it also raises the increase."""
    return "raise_increase" if state["next"] == FINISH else "supervise"


CREDIT = Team(
    "credit",
    words=r"credit|lend|borrow",
    members={
        specialists.ratios: r"afford|ratios?|debt",
        specialists.exposure: r"limit|overdraft|exposure|drawn",
        specialists.stress: r"stress\w*|downside|downturn",
    },
)
COMPLIANCE = Team(
    "compliance",
    words=r"complian\w+",
    members={
        specialists.sanctions: r"sanction\w*",
        specialists.customer_checks: r"checks|kyc|alerts?",
        specialists.public_office: r"pep|politic\w+|public office",
    },
    always=("sanctions",),
)
PRODUCT = Team(
    "product",
    words=r"products?",
    members={
        specialists.fit: r"suits?|offer|finance|equipment|machine\w*|vans?|invoices?",
        specialists.cost: r"costs?|price|cheaper",
        specialists.consumer_duty: r"duty|vulnerab\w+",
    },
    # The manager may repeat this team's advice to the customer.
    always=("consumer_duty",),
)
TEAMS = (CREDIT, COMPLIANCE, PRODUCT)

# Threads wait for their reviews at `raise_increase` inside `credit`. Renaming or moving either would strand them.
credit = (
    CREDIT.builder()
    .add_node(raise_increase)
    .add_conditional_edges(START, _credits_task, ["supervise", "raise_increase"])
    .compile()
)
compliance = COMPLIANCE.builder().add_edge(START, "supervise").compile()
product = PRODUCT.builder().add_edge(START, "supervise").compile()
