"""The words by which a review is found. Reviews and searches are split alike, so `CUS-0042` finds itself."""

import re
import unicodedata
from collections.abc import Iterator

from ..domain.content import content_in
from ..domain.snapshots import Snapshot
from ..domain.values import Json

_MAX_WORDS = 1500


def search_words(text: str) -> list[str]:
    folded = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return list(dict.fromkeys(word[:60] for word in re.findall(r"[^\W_]+", folded)))


def searchable(snapshot: Snapshot, *also: str) -> str:
    """The words to index a snapshot by. There is a limit, so the title comes first and the oldest messages last."""
    proposal = snapshot.proposal.without_citations()
    ordered = snapshot.model_copy(update={"proposal": proposal, "conversation": snapshot.conversation[::-1]})
    action_name = proposal.action.name if proposal.action else ""
    parts = [*also, proposal.title, action_name, *(value for _, value in content_in(ordered))]
    return " ".join(search_words(" ".join(_texts(parts))[:50_000])[:_MAX_WORDS])


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
