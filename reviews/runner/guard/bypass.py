"""Stopping a node at the line on which it passes its question by.

In `if amount > limit(): ask()` followed by `pay()`, a limit that has moved would pay even after a rejection. So when a
node first asks, its bytecode shows which lines lie beyond the question. When it runs again, a trace function stops it
if it reaches one of those without having asked. A node that cannot pass its question by is never traced.
"""

import dis
import hashlib
import sys
import sysconfig
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice, pairwise
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ...domain.values import JsonObject

TraceFunction = Callable[[FrameType, str, Any], Any]

_FRAMEWORKS = ("langgraph", "langchain", "langchain_core", "langsmith")
_HIDDEN_LOOPS = ("map", "filter", "reduce", "starmap", "sorted", "batch", "abatch")
_RUNS_A_TASK = "langgraph.pregel._retry"
_OWN_PACKAGE = __name__.rsplit(".", 2)[0]
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_CALLS = ("CALL", "CALL_KW", "CALL_FUNCTION_EX")
_RETURNS = ("RETURN_VALUE", "RETURN_CONST")
_NEVER_FALL_THROUGH = (
    *_RETURNS,
    "RAISE_VARARGS",
    "RERAISE",
    "JUMP_FORWARD",
    "JUMP_BACKWARD",
    "JUMP_BACKWARD_NO_INTERRUPT",
)

_this_thread = threading.local()


class _Flow(NamedTuple):
    """How a function's control flows around one of its calls."""

    beyond: list[int]
    """The lines that lead to a return and never to the call."""
    beside: list[int]
    """The offsets of the calls that do so on the call's own line."""
    can_pass_by: bool
    can_recur: bool


def route_to(frame: FrameType, *, starts: Collection[CodeType] | None) -> list[JsonObject]:
    """The author's functions that lead to this call, outermost first. Empty if none can pass it by.

    It must begin at one of `starts`. A helper that runs on a thread of its own may be called for other things too.
    """
    frames = list(_authors_frames(frame))[::-1]
    if frames and starts is not None and frames[0].f_code not in starts:
        return []
    route: list[JsonObject] = []
    can_pass_by = False
    for each in frames:
        flow = _flow_around(each.f_code, _position_of(each))
        function = each.f_code.co_name
        route.append({"function": function, "call": _call_in(each), "beyond": flow.beyond, "beside": flow.beside})
        can_pass_by = can_pass_by or flow.can_pass_by
        if flow.can_recur:  # What it calls may rightly return without asking, on an earlier turn.
            break
    return route if can_pass_by else []


def tracer_for(route: Sequence[JsonObject], frame: FrameType, on_beyond: Callable[[], None]) -> TraceFunction | None:
    """The trace function for a frame that is starting, if it is on the route."""
    if not any(stop["function"] == frame.f_code.co_name for stop in route):
        return None
    calls = [_call_in(each) for each in _authors_frames(frame.f_back)][::-1]
    place = len(calls)
    if place < len(route) and calls == [stop["call"] for stop in route[:place]]:
        stop = route[place]
        if (stop["function"], stop["call"][0]) == (frame.f_code.co_name, _digest(frame.f_code)):
            return _line_tracer(stop, on_beyond)
    return None


def _line_tracer(stop: JsonObject, on_beyond: Callable[[], None]) -> TraceFunction:
    def trace(frame: FrameType, event: str, argument: object) -> TraceFunction:
        if event == "line":
            frame.f_trace_opcodes = bool(stop["beside"]) and _line_in(frame) == stop["call"][1]
        if (event == "line" and _line_in(frame) in stop["beyond"]) or (
            event == "opcode" and frame.f_lasti in stop["beside"]
        ):
            on_beyond()
        return trace

    return trace


@contextmanager
def tracing(trace: TraceFunction) -> Iterator[None]:
    """Trace this thread. On an event loop several uses overlap, and end in any order."""
    uses = getattr(_this_thread, "uses", 0)
    if not uses:
        _this_thread.before = sys.gettrace()
    _this_thread.uses = uses + 1
    sys.settrace(trace)
    try:
        yield
    finally:
        _this_thread.uses -= 1
        # Python removes a trace function that has raised, so it is set again for the other uses.
        sys.settrace(trace if _this_thread.uses else _this_thread.before)


def _authors_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """The frames of the author's own code, innermost first, as far as the start of the task."""
    while frame and (module := frame.f_globals.get("__name__", "")) != _RUNS_A_TASK:
        file = frame.f_code.co_filename
        is_standard = file.startswith(_STANDARD_LIBRARY) and "-packages" not in file
        if not (is_standard or module.partition(".")[0] in _FRAMEWORKS or module.startswith(_OWN_PACKAGE)):
            yield frame
        frame = frame.f_back


def _line_in(frame: FrameType) -> int:
    """The frame's line, counted from the start of its function so that a change elsewhere does not move it."""
    return (frame.f_lineno or 0) - frame.f_code.co_firstlineno


def _position_of(frame: FrameType) -> dis.Positions:
    """Where in the source the call stands that the frame is making."""
    return dis.Positions(*next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)))


def _call_in(frame: FrameType) -> list[object]:
    """Identify the call that a frame is making, even among others on its line. The first item names its function."""
    return [_digest(frame.f_code), _line_in(frame), _position_of(frame).col_offset]


def _digest(code: CodeType) -> str:
    return hashlib.sha256(code.co_code).hexdigest()[:16]


@lru_cache(maxsize=1024)
def _flow_around(code: CodeType, call: dis.Positions) -> _Flow:
    instructions = list(dis.get_instructions(code))
    line_of = {each.offset: each.positions.lineno if each.positions else None for each in instructions}
    following = _following(code, instructions)
    preceding: dict[int, list[int]] = defaultdict(list)
    for offset, others in following.items():
        for other in others:
            preceding[other].append(offset)
    calling = {each.offset for each in instructions if each.positions == call}
    before = _reachable(calling, preceding)
    leads_here = {line_of[offset] for offset in before}
    returns = [each.offset for each in instructions if each.opname in _RETURNS]
    beyond = {own for offset in _reachable(returns, preceding) if (own := line_of[offset]) and own not in leads_here}
    calls = [each.offset for each in instructions if each.opname in _CALLS]
    beside = [offset for offset in calls if line_of[offset] == call.lineno and offset not in before]
    avoiding = {offset: others for offset, others in following.items() if offset not in calling}
    is_optional = not _reachable([0], avoiding).isdisjoint(set(returns) - calling)
    loops = [each for each in instructions if "BACKWARD" in each.opname and "NO_INTERRUPT" not in each.opname]
    is_in_loop = any(each.argval <= max(calling) and min(calling) <= each.offset for each in loops)
    lines = range(call.lineno or 0, (call.end_lineno or 0) + 1)
    names = {each.argval for each in instructions if each.opcode in dis.hasname and line_of[each.offset] in lines}
    can_recur = is_in_loop or not names.isdisjoint(_HIDDEN_LOOPS)
    return _Flow(sorted(own - code.co_firstlineno for own in beyond), beside, is_optional, can_recur)


def _following(code: CodeType, instructions: Sequence[dis.Instruction]) -> dict[int, list[int]]:
    """Map each offset to the instructions that can run next, an exception's handler among them."""
    following: dict[int, list[int]] = {each.offset: [] for each in instructions}
    for each, after in pairwise(instructions):
        if each.opname not in _NEVER_FALL_THROUGH:
            following[each.offset].append(after.offset)
    handlers = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    for each in instructions:
        if each.opcode in dis.hasjrel:
            following[each.offset].append(each.argval)
        following[each.offset] += [handler.target for handler in handlers if handler.start <= each.offset < handler.end]
    return following


def _reachable(starts: Iterable[int], edges: Mapping[int, Sequence[int]]) -> set[int]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
