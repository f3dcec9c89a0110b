"""The geometry of bar and column charts, in percentages. They are SVG, because the CSP allows no inline style."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from ..core.rates import Rate


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    width: str


@dataclass(frozen=True)
class Column:
    day: date
    rate: Rate
    x: str
    width: str
    whole: tuple[str, str]
    """Its top and its height."""
    part: tuple[str, str]


def bars(counts: Mapping[str, int]) -> list[Bar]:
    most = max([1, *counts.values()])
    return [Bar(label, count, f"{count / most:.1%}") for label, count in counts.items()]


def columns(rates: Mapping[date, Rate]) -> list[Column]:
    most = max([1, *(rate.total for rate in rates.values())])
    step = 1 / len(rates)

    def span(count: int) -> tuple[str, str]:
        return f"{1 - count / most:.1%}", f"{count / most:.1%}"

    return [
        Column(day, rate, f"{(index + 0.15) * step:.1%}", f"{0.7 * step:.1%}", span(rate.total), span(rate.count))
        for index, (day, rate) in enumerate(rates.items())
    ]


@dataclass(frozen=True)
class Point:
    day: date
    text: str
    x: str
    width: str
    top: str
    height: str


@dataclass(frozen=True)
class Series:
    points: list[Point]
    """Only for the days that have a value."""
    first: date
    most: str
    """What the top of the chart stands for."""


def series(values: Mapping[date, float | None], write: Callable[[float], str], *, most: float = 0) -> Series:
    """Lay out one column a day. Zero gets a sliver, to tell it from a day with no value."""
    most = most or max([1, *filter(None, values.values())])
    step = 1 / len(values)
    points = []
    for index, (day, value) in enumerate(values.items()):
        if value is not None:
            height = max(value / most, 0.015)
            x = f"{(index + 0.15) * step:.2%}"
            width = f"{0.7 * step:.2%}"
            points.append(Point(day, write(value), x, width, f"{1 - height:.1%}", f"{height:.1%}"))
    return Series(points, next(iter(values)), write(most))


@dataclass(frozen=True)
class Upright:
    count: int
    x: str
    top: str
    height: str


@dataclass(frozen=True)
class Pair:
    label: str
    left: Upright
    right: Upright


@dataclass(frozen=True)
class Pairs:
    pairs: list[Pair]
    width: str
    """Of each column."""
    most: int


def pairs(labels: Sequence[str], left: Sequence[int], right: Sequence[int]) -> Pairs:
    """Lay out two columns side by side for each label, on one scale."""
    most = max([1, *left, *right])
    step = 1 / len(labels)

    def upright(count: int, place: float) -> Upright:
        return Upright(count, f"{place * step:.2%}", f"{1 - count / most:.1%}", f"{count / most:.1%}")

    found = [
        Pair(label, upright(left[index], index + 0.12), upright(right[index], index + 0.5))
        for index, label in enumerate(labels)
    ]
    return Pairs(found, f"{0.38 * step:.2%}", most)
