"""Whether a node that has run again still asks what a reviewer was shown."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from .values import Json, same

WHOLE = "$"
"""The path of the whole payload."""

_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
_UUID = r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?![0-9a-f])"
_EPOCH = r"(?<![0-9.])[0-9]{10}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?(?![0-9])"
_STAMP = re.compile(f"({_TIME}|{_UUID}|{_EPOCH})", re.IGNORECASE)
"""A timestamp or a UUID, anywhere in a text."""

_ARGUMENT_KEYS = {"args", "arguments"}
_BOUND_BY_THE_GATE = ("merehaven", "action", "question", "amount")
_SLACK = timedelta(seconds=2)
_NEAR_TODAY = timedelta(days=400)

Path = tuple[str, ...]


@dataclass(frozen=True)
class Shown:
    """A request as it was put before a reviewer."""

    payload: Json
    at: datetime
    arguments: Sequence[str] = ()
    """The paths that an answer mapping reads as the action's arguments."""
    is_bare: bool = False
    """Whether the reviewer's answer is sent as it stands, in no known format."""


@dataclass(frozen=True)
class Rerun:
    """What is known of the run in which the node asked again."""

    step_due_at: datetime
    """The time of the checkpoint from which both runs started."""
    began_at: datetime
    asked_at: datetime
    uuids: Collection[str] = ()
    """Those that the node made in this run, as lower-case hex."""


def changed_fields(shown: Shown, asked: Json, rerun: Rerun, *, ignored: Sequence[str] = ()) -> list[str]:
    """The dotted path of each part of the request that differs. Empty if it is the same request."""
    changed = []
    for path, before, after in _differences(_request_in(shown.payload), _request_in(asked), ()):
        if _is_under(path, ignored):
            continue
        is_argument = bool(_ARGUMENT_KEYS & set(path)) or _is_under(path, shown.arguments)
        if is_argument or not _is_only_restamped(before, after, shown, rerun):
            changed.append(".".join(path) or WHOLE)
    return changed


def new_uuids(before: Json, after: Json) -> set[str]:
    """The UUIDs in `after` that stand where `before` had something else, as lower-case hex."""
    texts = (new for _, _, new in _differences(before, after, ()) if isinstance(new, str))
    return {_as_hex(found) for text in texts for found in re.findall(_UUID, text, re.IGNORECASE)}


def without_stamps(text: str, uuids: Collection[str]) -> str:
    """The text, less its times and these UUIDs."""
    today = datetime.now(UTC)

    def unless_stamp(found: re.Match[str]) -> str:
        is_time = _time_between(found[0], found[0], today=today) is not None
        return "" if is_time or _as_hex(found[0]) in uuids else found[0]

    return _STAMP.sub(unless_stamp, text)


def _request_in(payload: Json) -> Json:
    """The part of a payload that must not change. A gate's evidence may, since every run reads it afresh."""
    if isinstance(payload, dict) and "merehaven" in payload:
        return {key: payload.get(key) for key in _BOUND_BY_THE_GATE}
    return payload


def _differences(before: Json, after: Json, path: Path) -> Iterator[tuple[Path, Json, Json]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            if key in before and key in after:
                yield from _differences(before[key], after[key], (*path, key))
            else:
                yield (*path, key), before.get(key), after.get(key)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            yield from _differences(old, new, (*path, str(index)))
    elif not same(before, after):
        yield path, before, after


def _is_under(path: Path, patterns: Sequence[str]) -> bool:
    """Whether a path lies under any of the patterns, in which `*` stands for any key or position."""
    for pattern in patterns:
        steps = [] if pattern == WHOLE else pattern.split(".")
        if len(steps) <= len(path) and all(step in ("*", own) for step, own in zip(steps, path, strict=False)):
            return True
    return False


def _is_only_restamped(before: Json, after: Json, shown: Shown, rerun: Rerun) -> bool:
    if not all(isinstance(value, str | int | float) for value in (before, after)):
        return False
    if isinstance(before, str) != isinstance(after, str):
        return False
    old_parts = _STAMP.split(_written_out(before))
    new_parts = _STAMP.split(_written_out(after))
    if old_parts[::2] != new_parts[::2]:
        return False
    stamps = zip(old_parts[1::2], new_parts[1::2], strict=True)
    return all(old == new or _is_fresh(old, new, shown, rerun) for old, new in stamps)


def _written_out(value: str | float) -> str:
    return f"{value:f}" if isinstance(value, float) else str(value)


def _is_fresh(old: str, new: str, shown: Shown, rerun: Rerun) -> bool:
    """Whether the rerun made this UUID, or this time moved as far as the clock did, as "now plus four hours" does."""
    if _as_hex(new) in rerun.uuids:
        return True
    moved = _time_between(old, new, today=rerun.asked_at)
    if moved is None:
        return False
    has_seconds = not re.fullmatch(r".{10}.\d\d:\d\d([Z+-].*)?", new)
    slack = _SLACK if has_seconds else timedelta(minutes=1)
    least = max(rerun.began_at - shown.at - slack, timedelta(0))
    return least <= moved <= rerun.asked_at - rerun.step_due_at + slack


def _as_hex(text: str) -> str:
    return text.replace("-", "").lower()


def _time_between(old: str, new: str, *, today: datetime) -> timedelta | None:
    with suppress(ValueError, TypeError, OverflowError):
        if not re.fullmatch(_EPOCH, new):
            return datetime.fromisoformat(new) - datetime.fromisoformat(old)
        per_second = 10 ** (len(new.partition(".")[0]) - 10)
        seconds = float(new) / per_second
        if abs(seconds - today.timestamp()) < _NEAR_TODAY.total_seconds():
            return timedelta(seconds=seconds - float(old) / per_second)
    return None
