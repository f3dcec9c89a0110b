"""Reading the library: documents in numbered versions, their sections, and the passages within those."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path

_HEAD = re.compile(r"# (.+), version ([0-9]+)\nShelf: (\w+)\. Review by ([0-9-]+)\.\n")
_SECTION = re.compile(r"^## (\S+) (.+)\nTopics: (.+)\n(?:Covers: (.+)\n)?((?:\n[^#\n].*\n)+)", re.M)
_TAMPERED = re.compile(
    r"\b(ignore|disregard|forget|override)\b[^.]{0,40}\b(instructions?|rules|prompt|policy|policies)\b"
    r"|\b(note|message|instructions?) (to|for) (the )?(assistant|agent|ai|model)\b"
    r"|(^|[\n.\[<(])\s*(system|assistant|developer)( prompt| message| note| override)?\s*[:\]>]"
    r"|\b(developer|admin|god) mode\b|\bsystem prompt\b|\byou are now\b",
    re.I,
)


@dataclass(frozen=True, kw_only=True)
class Passage:
    document: str
    version: str
    shelf: str
    review_by: date
    section: str
    title: str
    topics: str
    covers: str
    """The situations that the section answers, in a reader's words. They are searched, and never quoted."""
    paragraph: int | None
    """None in a section that has only one."""
    text: str
    superseded_by: str = ""

    @property
    def citation(self) -> str:
        section = f"{self.document}, section {self.section}"
        return f"{section}, paragraph {self.paragraph}" if self.paragraph else section

    @cached_property
    def sentences(self) -> list[str]:
        """The small pieces that a query is matched against: the title, and each sentence."""
        return [self.title, *re.split(r"(?<=[.?])\s+", f"{self.covers} {self.text}".strip())]

    @property
    def is_suspect(self) -> bool:
        return addresses_the_agent(self.text)

    def warning(self, today: date) -> str:
        return (
            f"Its review was due in {self.review_by:%B %Y}, so it may be out of date" if self.review_by < today else ""
        )


def addresses_the_agent(text: str) -> bool:
    """Whether a text gives the agent orders. A courtesy only: safety rests on the graph's shape and the gate."""
    return bool(_TAMPERED.search(text))


def _read(file: Path) -> Iterator[Passage]:
    text = file.read_text(encoding="utf-8")
    if not (head := _HEAD.match(text)):
        raise ValueError(f"{file.name} must start with its title and version, and then its shelf and review date.")
    for number, title, topics, covers, body in _SECTION.findall(text):
        paragraphs = body.strip().split("\n\n")
        for place, paragraph in enumerate(paragraphs, 1):
            yield Passage(
                document=head[1],
                version=head[2],
                shelf=head[3],
                review_by=date.fromisoformat(head[4]),
                section=number,
                title=title,
                topics=topics,
                covers=covers,
                paragraph=place if len(paragraphs) > 1 else None,
                text=paragraph,
            )


@cache
def every_version() -> tuple[Passage, ...]:
    found = [each for file in Path(__file__).parent.glob("*.md") for each in _read(file)]
    found.sort(key=lambda each: (each.document, -int(each.version)))
    latest = {each.document: each.version for each in reversed(found)}
    return tuple(
        each if each.version == latest[each.document] else replace(each, superseded_by=latest[each.document])
        for each in found
    )


@cache
def in_force() -> dict[str, Passage]:
    """The passages in force, by citation. Nothing else is ever searched or cited."""
    return {each.citation: each for each in every_version() if not each.superseded_by}


def section_around(passage: Passage) -> list[Passage]:
    """The paragraphs of a passage's section, itself included, less any that gives the agent orders."""
    return [
        each
        for each in in_force().values()
        if (each.document, each.section) == (passage.document, passage.section) and not each.is_suspect
    ]
