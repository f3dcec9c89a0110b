"""The comparison as the page shows it: which threads it covers, and its rows with their bars."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Q

from ..models import STEPS, Canary
from .comparison import Estimate, Figure, mean_of, share_of
from .measures import ASKED, GUARDS, OVERRIDDEN_THOUGH_ALLOWED

TOGETHER = "together"


@dataclass(frozen=True)
class Selection:
    title: str
    threads: Q


@dataclass(frozen=True)
class Cell:
    value: str
    detail: str
    bar: tuple[str, str, str] | None = None
    """Where its interval starts, how wide that is, and where its value lies."""


@dataclass(frozen=True)
class Row:
    title: str
    stable: Cell
    candidate: Cell


def selections_of(canary: Canary) -> dict[str, Selection]:
    by_hash = Q(is_pilot=False)
    found = {TOGETHER: Selection("While both had threads", by_hash & Q(percent__lt=STEPS[-1]))}
    for percent in (percent for percent in STEPS if percent <= canary.percent):
        found[str(percent)] = Selection(f"At {percent}%", by_hash & Q(percent=percent))
    if canary.threads.filter(is_pilot=True).exists():
        found["pilots"] = Selection("Pilots", ~by_hash)
    return found


def rows_of(canary: Canary, selection: Selection) -> list[Row]:
    threads = canary.threads.filter(selection.threads)
    shares = [share_of(threads, measure) for measure in (*GUARDS, ASKED)]
    allowed = share_of(threads, OVERRIDDEN_THOUGH_ALLOWED)
    if allowed.stable.total or allowed.candidate.total:
        shares.insert(1, allowed)
    rows = [_row(figure, _percent) for figure in shares]
    rows.append(_row(mean_of(threads, "seconds", "Agent’s time for a thread"), _time))
    tokens = mean_of(threads, "tokens", "Tokens for a thread")
    if tokens.stable.value or tokens.candidate.value:
        return [*rows, _row(tokens, lambda count: f"{count:,.0f}")]
    nothing = Cell("–", "No model has reported any")
    return [*rows, Row(tokens.title, nothing, nothing)]


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def _time(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def _row(figure: Figure, write: Callable[[float], str]) -> Row:
    """Both bars share a scale."""
    sides = (figure.stable, figure.candidate)
    most = max([side.interval[1] for side in sides if side.interval], default=0)
    return Row(figure.title, *(_cell(side, write, most) for side in sides))


def _cell(estimate: Estimate, write: Callable[[float], str], most: float) -> Cell:
    if not estimate.total:
        return Cell("–", "No threads yet")
    basis = f"{estimate.total:,}" if estimate.count is None else f"{estimate.count:,} of {estimate.total:,}"
    basis += " thread" if estimate.total == 1 else " threads"
    if estimate.interval is None or not most:
        return Cell(write(estimate.value), f"{basis}, too few for an interval")
    low, high = estimate.interval
    bar = (f"{low / most:.1%}", f"{(high - low) / most:.1%}", f"{estimate.value / most:.1%}")
    return Cell(write(estimate.value), f"{write(low)} to {write(high)} · {basis}", bar)
