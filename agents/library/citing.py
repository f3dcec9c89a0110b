"""Citing passages by number, and checking that they support what is written."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import TypedDict

from reviews import gate

from ..figures import stray_figure
from .keywords import terms
from .passages import Passage, in_force, section_around
from .retrieval import retrieve

_CITED = re.compile(r"\[([0-9]{1,3})\]")


class Source(TypedDict):
    """A passage as it was read. It is kept in the state, so that a review cannot change with the library."""

    citation: str
    version: str
    text: str
    warning: str


def source_of(passage: Passage) -> Source:
    warning = passage.warning(datetime.now(UTC).date())
    return Source(citation=passage.citation, version=passage.version, text=passage.text, warning=warning)


def look_up(query: str) -> Source | None:
    passage = retrieve(query)
    return source_of(passage) if passage else None


def sources_for(*queries: str) -> list[Source]:
    return list({found["citation"]: found for query in queries if (found := look_up(query))}.values())


def as_evidence(sources: Sequence[Source]) -> list[gate.Evidence]:
    """The sources as evidence, numbered from 1. On the review screen, [2] in a document opens the second."""
    return [
        gate.Evidence(
            title=f"[{number}] {each['citation']}",
            kind="cited",
            source="Policy library",
            version=each["version"],
            text=each["text"] + _rest_of_section(each, sources),
            flags=(gate.Flag(text=each["warning"]),) if each["warning"] else (),
        )
        for number, each in enumerate(sources, 1)
    ]


def _rest_of_section(source: Source, sources: Sequence[Source]) -> str:
    """The uncited paragraphs of a source's section, which may hold an exception to it. Each is given only once."""
    passage = in_force().get(source["citation"])
    if passage is None or passage.version != source["version"]:
        return ""
    cited = {each["citation"] for each in sources}
    section = section_around(passage)
    first_cited = next((each for each in section if each.citation in cited), None)
    rest = [f"Paragraph {each.paragraph}: {each.text}" for each in section if each.citation not in cited]
    if passage != first_cited or not rest:
        return ""
    return "\n".join(["", "", "Also in this section, and not cited:", *rest])


def references(sources: Sequence[Source]) -> str:
    return "\n".join(
        f"[{number}] {each['citation']}, version {each['version']}. {each['warning']}".strip()
        for number, each in enumerate(sources, 1)
    )


def unsupported(text: str, sources: Sequence[Source], *, records: object = None) -> list[str]:
    """What is wrong with each line. It compares words and figures, and cannot judge their meaning.

    With no `records`, the sources are all there is: each line must cite one, and be mostly in its words.
    """
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    return list(dict.fromkeys(fault for line in lines for fault in _faults(line, sources, records)))


def _faults(line: str, sources: Sequence[Source], records: object) -> Iterator[str]:
    numbers = [int(number) for number in _CITED.findall(line)]
    said = _CITED.sub("", line).strip("-| ")
    if missing := [number for number in numbers if not 0 < number <= len(sources)]:
        yield f"There is no source {missing[0]}."
        return
    cited = " ".join(sources[number - 1]["text"] for number in numbers)
    if stray := stray_figure(said, [cited, records]):
        yield stray
    own = terms(said)
    needed = 0.7 * len(own) if records is None else bool(numbers)
    if len(own & terms(cited)) < needed:
        yield f"No cited passage supports “{said[:60]}”."
