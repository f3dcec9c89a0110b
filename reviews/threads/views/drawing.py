"""Laying a graph out from top to bottom, for drawing as SVG."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...domain.threads import Edge
from ...domain.words import node_label, shorten

START = "__start__"
END = "__end__"
WIDTH = 132
HEIGHT = 32
_COLUMN = 146
_ROW = 62
_MARGIN = 8
_LANE = 12


@dataclass(frozen=True)
class Box:
    name: str
    x: int
    y: int
    state: str
    """current, ran or idle."""

    @property
    def text(self) -> str:
        return shorten(node_label(self.name), 19)


@dataclass(frozen=True)
class Arrow:
    path: str
    conditional: bool
    taken: bool


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int


def draw(edges: Sequence[Edge], steps: Sequence[Collection[str]], current: Collection[str]) -> Drawing:
    """Lay the graph out. `steps` are the nodes that ran together, in order; `current` are those that come next."""
    rows = _rows(edges)
    rank = {name: index for index, row in enumerate(rows) for name in row}
    ran = {name for step in steps for name in step}
    trail = [*steps, current]
    taken = {(a, b) for first, second in itertools.pairwise(trail) for a in first for b in second}
    # An edge that skips a row, or goes back, runs down a lane at the side so as to cross no box.
    detours = [edge for edge in edges if rank[edge.target] != rank[edge.source] + 1]
    targets = sorted({edge.target for edge in detours}, key=rank.__getitem__)
    lanes = {target: number for number, target in enumerate(targets, 1)}
    inner = max(map(len, rows), default=1) * _COLUMN
    boxes = {}
    for index, row in enumerate(rows):
        left = _MARGIN + (inner - len(row) * _COLUMN) // 2
        for column, name in enumerate(row):
            state = "ran" if name in ran or name in current else "idle"
            if name in current and name != END:
                state = "current"
            boxes[name] = Box(name, left + column * _COLUMN, _MARGIN + index * _ROW, state)
    arrows = []
    for edge in edges:
        lane = inner + _LANE * lanes[edge.target] if edge in detours else 0
        path = _path(boxes[edge.source], boxes[edge.target], lane)
        arrows.append(Arrow(path, edge.conditional, (edge.source, edge.target) in taken))
    arrows.sort(key=lambda arrow: arrow.taken)
    return Drawing(
        list(boxes.values()), arrows, inner + _LANE * len(lanes) + _MARGIN, max(len(rows) * _ROW - _MARGIN, 0)
    )


def _rows(edges: Sequence[Edge]) -> list[list[str]]:
    """Put each node one row below the lowest node that leads to it, loops aside."""
    targets: dict[str, list[str]] = defaultdict(list)
    for edge in edges:
        targets[edge.source].append(edge.target)
    names = list(dict.fromkeys(name for edge in edges for name in (edge.source, edge.target)))
    finished: list[str] = []
    seen: set[str] = set()

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for target in reversed(targets[name]):
                visit(target)
            finished.append(name)

    for name in sorted(names, key=lambda name: name != START):
        visit(name)
    order = {name: index for index, name in enumerate(reversed(finished))}
    rank = {name: int(name != START) for name in order}
    for name in order:
        for target in targets[name]:
            if order[target] > order[name]:
                rank[target] = max(rank[target], rank[name] + 1)
    _raise_entries(edges, rank)
    if END in rank:
        rank[END] = max(row for name, row in rank.items() if name != END) + 1
    return [[name for name in order if rank[name] == row] for row in sorted(set(rank.values()))]


def _raise_entries(edges: Sequence[Edge], rank: dict[str, int]) -> None:
    """Move up each node that leads only upwards but is also entered from above. It was first reached round a loop."""
    for name in rank:
        rows = [rank[edge.target] for edge in edges if edge.source == name]
        if rows and max(rows) < rank[name]:
            entries = (rank[edge.source] + 1 for edge in edges if edge.target == name)
            rank[name] = max((row for row in entries if row < min(rows)), default=rank[name])


def _path(source: Box, target: Box, lane: int) -> str:
    x1 = source.x + WIDTH // 2
    y1 = source.y + HEIGHT
    x2 = target.x + WIDTH // 2
    y2 = target.y - 2
    if not lane:
        return f"M{x1} {y1}C{x1} {y1 + 16} {x2} {y2 - 18} {x2} {y2}"
    return f"M{x1 + 40} {y1}v8H{lane}V{y2 - 12}H{x2 + 40}V{y2}"
