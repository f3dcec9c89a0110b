"""The words by which a review is found. Reviews and searches are split alike, so `CUS-0042` finds itself."""

import re
import unicodedata
from collections.abc import Iterator

from django.contrib.postgres.search import SearchQuery, SearchVector
from django.db.models import Value

from ..domain.content import content_in
from ..domain.files import MARKER
from ..domain.messages import json_in
from ..domain.snapshots import Snapshot
from ..domain.values import Json
from ..domain.words import words_of
from ..evidence.arguments import is_valid_iban

_MOST_CHARACTERS = 1_000_000
_MOST_WORD_BYTES = 300_000
"""PostgreSQL refuses an index entry of a megabyte."""
_MOST_TERMS = 12


def search_words(text: str) -> list[str]:
    folded = text.casefold()
    if not folded.isascii():
        folded = "".join(c for c in unicodedata.normalize("NFKD", folded) if not unicodedata.combining(c))
    return list(dict.fromkeys(word[:60] for word in re.findall(r"[^\W_]+", folded)))


def search_query(text: str) -> SearchQuery | None:
    """What matches reviews that have all of these words. None if the text has no word."""
    # In CUS-0042 the first word is whole. As a prefix, it would have the index list every review.
    runs = [search_words(run) for run in text.split()]
    terms = [f"'{word}':*" if word == words[-1] else f"'{word}'" for words in runs for word in words]
    return SearchQuery(" & ".join(terms[:_MOST_TERMS]), config="simple", search_type="raw") if terms else None


def search_vector(snapshot: Snapshot, *also: Json) -> SearchVector:
    return SearchVector(Value(searchable(snapshot, *also)), config="simple")


def searchable(snapshot: Snapshot, *also: Json) -> str:
    """The words to index a snapshot by. There is a limit, so the title comes first and the oldest messages last."""
    proposal = snapshot.proposal
    ordered = snapshot.model_copy(update={"conversation": snapshot.conversation[::-1]})
    action_name = words_of(proposal.action.name) if proposal.action else []
    labels = [each.label for each in snapshot.display.arguments.values()]
    content = (
        [call["args"] for call in value] if name == "tool_calls" else value for name, value in content_in(ordered)
    )
    text = " ".join(_texts([*also, proposal.title, action_name, labels, *content]))
    words = " ".join(search_words(MARKER.sub("", text[:_MOST_CHARACTERS])))
    return words.encode()[:_MOST_WORD_BYTES].decode(errors="ignore")


def _texts(value: Json) -> Iterator[str]:
    """Each value and each field's name, as a page shows them and as the agent wrote them."""
    if isinstance(value, str):
        value = json_in(value) or value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (key, *words_of(key), *_texts(item))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif is_valid_iban(value):
        compact = value.replace(" ", "")
        yield from (compact, *re.findall(".{1,4}", compact))
    elif value is not None:
        yield str(value)
