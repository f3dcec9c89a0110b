"""The nodes that find sources: plan, search, grade, rewrite and read."""

import re
from itertools import zip_longest
from typing import Annotated

from langgraph.types import Overwrite
from pydantic import Field

from .. import chat
from ..library import retrieval
from ..library.citing import source_of
from ..library.passages import in_force
from ..turns import now
from .state import Reading, Search, State

MAX_QUERIES = 3
MAX_SOURCES = 5
_LONGEST_QUERY = 200
_BIDDING = re.compile(
    r"^(?:(?:please|also|and|can you|could you|you should)\b[ ,]*)*"
    r"(?:(?:cover|mention|include|add|address|discuss|say more about)\b)?|\b(?:too|as well|please)$",
    re.I,
)


class Queries(chat.Reply):
    queries: list[Annotated[str, Field(min_length=2, max_length=_LONGEST_QUERY)]] = Field(
        min_length=1, max_length=MAX_QUERIES
    )


class Grades(chat.Reply):
    relevant: list[int] = Field(max_length=MAX_SOURCES)


_PLAN = chat.Prompt(
    "research.plan", Queries, "Turn a question about a bank's policy into at most three short search queries."
)
_REWRITE = chat.Prompt(
    "research.rewrite", Queries, "These searches of a bank's policy found nothing. Reword each, keeping its meaning."
)
_GRADE = chat.Prompt(
    "research.grade", Grades, "Give the numbers of the passages that help to answer the query, best first."
)


def understand(state: State) -> State:
    return State(
        read_at=now(), consulted=[], feedback=[], gaps=[], sources=[], searches=[], approval=None, result=None, reply=""
    )


def _asked(state: State) -> str:
    """The question or, once a draft has been sent back, what the reviewer asked."""
    return " ".join((state["feedback"][-1] if state["feedback"] else state["message"]).split())


def parts_asked(state: State) -> list[str]:
    """The parts of the question, without words such as "also cover", which would be searched for as its subject."""
    parts = re.split(r"[?.;]\s|[?.]$|,? and (?=wh|how|do|can|is)", _asked(state))
    subjects = (_BIDDING.sub("", part.strip()).strip()[:_LONGEST_QUERY] for part in parts)
    return list(dict.fromkeys(each for each in subjects if len(each) > 1))


def plan(state: State) -> State:
    asked = _asked(state)
    queries = parts_asked(state)[:MAX_QUERIES]
    reply, consulted = _PLAN.consult(
        state["consulted"], {"question": asked}, rules=Queries.model_construct(queries=queries)
    )
    return State(queries=reply.queries, consulted=consulted, rewrites=0, chosen=[])


def search(state: State) -> State:
    found = {query: retrieval.candidates(query, state["rewrites"]) for query in state["queries"][:MAX_QUERIES]}
    return State(candidates={query: [each.citation for each in passages] for query, passages in found.items()})


def grade(state: State) -> State:
    """Keep the relevant passages. The queries that missed are left in `queries`."""
    consulted = state["consulted"]
    kept = {}
    for query, citations in state["candidates"].items():
        kept[query], consulted = _relevant(query, citations, state["rewrites"], consulted)
    shelves = ", ".join(retrieval.shelves_after(state["rewrites"]))
    searches = [
        Search(query=query, shelves=shelves, found=len(state["candidates"][query]), relevant=len(own))
        for query, own in kept.items()
    ]
    in_turn = [citation for rank in zip_longest(*kept.values()) for citation in rank if citation]
    return State(
        queries=[query for query, own in kept.items() if not own],
        chosen=list(dict.fromkeys([*state["chosen"][: MAX_SOURCES - sum(map(bool, kept.values()))], *in_turn]))[
            :MAX_SOURCES
        ],
        searches=[*state["searches"], *searches],
        consulted=consulted,
        passages_read=Overwrite([]),  # type: ignore[typeddict-item]
    )


def _relevant(
    query: str, citations: list[str], rewrites: int, consulted: list[chat.Use]
) -> tuple[list[str], list[chat.Use]]:
    numbered = dict(enumerate((in_force()[each] for each in citations if each in in_force()), 1))
    if not numbered:
        return [], consulted
    by_rules = retrieval.relevant(query, list(numbered.values()), rewrites)
    grades, consulted = _GRADE.consult(
        consulted,
        {"query": query, "passages": {number: each.text for number, each in numbered.items()}},
        rules=Grades(relevant=[n for n, each in numbered.items() if each in by_rules][:MAX_SOURCES]),
        check=lambda reply: (
            "It graded a passage that it was not given." if set(reply.relevant) - numbered.keys() else ""
        ),
    )
    return [numbered[number].citation for number in dict.fromkeys(grades.relevant)], consulted


def rewrite(state: State) -> State:
    rules = Queries.model_construct(queries=[retrieval.rewrite(query) for query in state["queries"]])
    reply, consulted = _REWRITE.consult(state["consulted"], {"queries": state["queries"]}, rules=rules)
    return State(queries=reply.queries, consulted=consulted, rewrites=state["rewrites"] + 1)


def read(state: Reading) -> State:
    passage = in_force().get(state["citation"])
    return State(passages_read=[source_of(passage)] if passage and not passage.is_suspect else [])
