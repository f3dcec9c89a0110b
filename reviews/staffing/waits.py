"""Lengths of time, kept as counts of each length so that days can be added up without listing every review."""

from collections import Counter
from collections.abc import Iterable, Mapping

_MINUTE = 60
_HOUR = 3600


def rounded_wait(seconds: int) -> int:
    """Round a wait down, and a longer one more coarsely, so that there are few lengths to count."""
    if seconds < 2 * _MINUTE:
        return seconds
    if seconds < 2 * _HOUR:
        return seconds - seconds % _MINUTE
    if seconds < 24 * _HOUR:
        return seconds - seconds % (10 * _MINUTE)
    return seconds - seconds % _HOUR


def wait_in_words(seconds: int) -> str:
    """A rounded wait, in full. It is never in days, since a day of working time could be of any length."""
    if seconds < 2 * _MINUTE:
        return f"{seconds} s"
    if seconds < 2 * _HOUR:
        return f"{seconds // _MINUTE} min"
    hours, minutes = divmod(seconds // _MINUTE, 60)
    return f"{hours:,} h {minutes} min" if minutes else f"{hours:,} h"


def tally(counts: dict[str, int], length: int) -> None:
    """Count one more of this length. The keys are text, as JSON's must be."""
    counts[str(length)] = counts.get(str(length), 0) + 1


def merged(tallies: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for counts in tallies:
        total.update(counts)
    return total


def percentile(counts: Counter[str], percent: int) -> int | None:
    """The least length that this share of the cases did not exceed. None if there are no cases."""
    cases = counts.total()
    so_far = 0
    for length in sorted(counts, key=int):
        so_far += counts[length]
        if 100 * so_far >= percent * cases:
            return int(length)
    return None


def median(counts: Counter[str]) -> int | None:
    """The middle length, or half-way between the two in the middle. None if there are no cases."""
    lower = percentile(counts, 50)
    if lower is None:
        return None
    longer = {int(length): count for length, count in counts.items() if int(length) > lower}
    is_between = 2 * sum(longer.values()) == counts.total()
    return (lower + min(longer)) // 2 if is_between else lower
