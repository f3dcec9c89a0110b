"""What a briefing leaves unanswered. It quotes only the question, never a model's query or a reviewer's feedback."""

import re
from collections.abc import Sequence

from ..library import retrieval
from ..library.citing import Source
from ..library.passages import in_force
from .finding import MAX_QUERIES, parts_asked
from .state import Gap, State


def _quoted(part: str) -> str:
    """The text in quotation marks, with nothing that Markdown would read as formatting or as a citation."""
    return "“" + " ".join(re.sub(r"[^\w £%,.'’-]|_", " ", part).split()) + "”"


def _is_answered(query: str, sources: Sequence[Source]) -> bool:
    passages = [in_force()[each["citation"]] for each in sources if each["citation"] in in_force()]
    return any(retrieval.is_relevant(words, each) for words in (query, retrieval.rewrite(query)) for each in passages)


def remaining(state: State, sources: Sequence[Source]) -> list[Gap]:
    """The gaps of earlier drafts and of this round's searches, less any that one of the sources answers."""
    parts = parts_asked(state)
    named = {} if state["feedback"] else {part: _quoted(part) for part in parts}
    for _ in range(retrieval.MAX_REWRITES):
        named = {retrieval.rewrite(query): name for query, name in named.items()} | named
    unnamed = "a point that a reviewer raised" if state["feedback"] else "part of the question"
    missed = [Gap(query=each, line=f"No source was found for {named.get(each, unnamed)}.") for each in state["queries"]]
    left_out = [
        Gap(query=each, line=f"No search was made for {named.get(each, unnamed)}. Ask about it separately.")
        for each in parts[MAX_QUERIES:]
    ]
    return [gap for gap in (*state["gaps"], *missed, *left_out) if not _is_answered(gap["query"], sources)]


def lines(gaps: Sequence[Gap]) -> list[str]:
    unique = list(dict.fromkeys(gap["line"] for gap in gaps))
    if len(unique) > 10:
        return [*unique[:10], f"{len(unique) - 10} more parts are unanswered."]
    return unique
