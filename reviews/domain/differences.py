"""How a document or a list has changed: line by line, and word by word within the lines that were rewritten."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from .values import Json

Fate = Literal["kept", "removed", "added", "skipped"]
_LONG = 80
_CONTEXT = 1
# Matching can take cubic time, and the text may be an agent's. Beyond this many parts, all of them count as changed.
MOST_COMPARED = 300


@dataclass(frozen=True)
class Span:
    fate: Fate
    text: str


DiffLine = Sequence[Span]


def difference(before: Json, after: Json) -> list[DiffLine]:
    """Compare two long texts or two lists of text. Empty where the values are best read whole, side by side."""
    if isinstance(before, str) and isinstance(after, str):
        is_long = max(len(before), len(after)) > _LONG or "\n" in before + after
        return list(_of_text(before.split("\n"), after.split("\n"))) if is_long else []
    if all(isinstance(each, list) and all(isinstance(item, str) for item in each) for each in (before, after)):
        return [[Span(fate, item)] for fate, items in line_fates(before, after) for item in items]
    return []


def _blocks(
    before: Sequence[str], after: Sequence[str], most: int = MOST_COMPARED
) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    """Split both sequences into pairs of blocks. Each pair is either the same, or a replacement."""
    head = _in_common(before, after)
    tail = _in_common(before[head:][::-1], after[head:][::-1])
    old = before[head : len(before) - tail]
    new = after[head : len(after) - tail]
    blocks = [(old, new)]
    if max(len(old), len(new)) <= most:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        blocks = [(old[start:end], new[new_start:new_end]) for _, start, end, new_start, new_end in steps]
    same_start = before[:head]
    same_end = before[len(before) - tail :]
    return (pair for pair in [(same_start, same_start), *blocks, (same_end, same_end)] if any(pair))


def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
    differing = (index for index, (first, second) in enumerate(zip(one, other, strict=False)) if first != second)
    return next(differing, min(len(one), len(other)))


def line_fates(
    before: Sequence[str], after: Sequence[str], most: int = MOST_COMPARED
) -> Iterator[tuple[Fate, Sequence[str]]]:
    for old, new in _blocks(before, after, most):
        if old == new:
            yield "kept", old
            continue
        if old:
            yield "removed", old
        if new:
            yield "added", new


def _of_text(before: Sequence[str], after: Sequence[str]) -> Iterator[DiffLine]:
    blocks = list(_blocks(before, after))
    for index, (old, new) in enumerate(blocks):
        if old == new:
            head = _CONTEXT if index > 0 else 0
            tail = _CONTEXT if index < len(blocks) - 1 else 0
            yield from _abridged(old, head=head, tail=tail)
        else:
            yield [Span(fate, "".join(words)) for fate, words in line_fates(_words(old), _words(new))]


def _words(lines: Sequence[str]) -> list[str]:
    """Split lines into words with their trailing spaces, so that spaces alone never count as a match."""
    return re.findall(r"\S+ *|\s", "\n".join(lines)) or ["\n"] * len(lines)


def _abridged(lines: Sequence[str], *, head: int, tail: int) -> Iterator[DiffLine]:
    shown = [[Span("kept", line)] for line in lines if line.strip()]
    if (hidden := len(shown) - head - tail) > 1:
        shown[head : head + hidden] = [[Span("skipped", f"{hidden:,} lines unchanged")]]
    return iter(shown)
