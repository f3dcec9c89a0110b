"""What a research thread keeps."""

import operator
from typing import Annotated, TypedDict

from reviews import gate

from ..library.citing import Source
from ..turns import Context


class Search(TypedDict):
    query: str
    shelves: str
    found: int
    relevant: int


class Gap(TypedDict):
    query: str
    line: str
    """What the briefing says of it."""


class State(Context, gate.Acting, total=False):
    queries: list[str]
    """What `search` will look for. Change this in a fork."""
    rewrites: int
    candidates: dict[str, list[str]]
    """For each query, the citations that it found."""
    searches: list[Search]
    chosen: list[str]
    passages_read: Annotated[list[Source], operator.add]
    sources: list[Source]
    gaps: list[Gap]
    draft: str
    feedback: list[str]
    reply: str


class Reading(TypedDict):
    citation: str
