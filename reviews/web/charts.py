"""The geometry of bar and column charts, in percentages. They are SVG, because the CSP allows no inline style."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from ..domain.stages import Rate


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
    most, step = max([1, *(rate.total for rate in rates.values())]), 1 / len(rates)

    def span(count: int) -> tuple[str, str]:
        return f"{1 - count / most:.1%}", f"{count / most:.1%}"

    return [
        Column(day, rate, f"{(index + 0.15) * step:.1%}", f"{0.7 * step:.1%}", span(rate.total), span(rate.count))
        for index, (day, rate) in enumerate(rates.items())
    ]
