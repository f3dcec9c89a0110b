"""A graph's errors: where they were raised, and which are worth another try."""

import sysconfig
import traceback
from pathlib import Path

_OURS = Path(__file__).resolve().parents[1]
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_TRANSIENT_STATUSES = {408, 425, 429, 500, 502, 503, 504, 529}
# By name, because each HTTP, model and database client has its own hierarchy.
_TRANSIENT_CLASSES = {
    "APIConnectionError",
    "ConnectionError",
    "NetworkError",
    "OperationalError",
    "RemoteProtocolError",
    "Timeout",
    "TimeoutError",
    "TimeoutException",
}


def is_transient(error: BaseException) -> bool:
    """Whether the error, or one that caused it, is a lost connection, a time-out or an overloaded server."""
    cause: BaseException | None = error
    for _ in range(8):
        if cause is None:
            break
        status = getattr(cause, "status_code", None) or getattr(getattr(cause, "response", None), "status_code", None)
        if status in _TRANSIENT_STATUSES or _TRANSIENT_CLASSES & {kind.__name__ for kind in type(cause).__mro__}:
            return True
        cause = cause.__cause__
    return False


def where_raised(error: BaseException) -> str:
    """Name the innermost line of the author's own code, in brackets. Failing that, of any package but LangGraph."""
    own = ""
    installed = ""
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        place = f" ({path.name}, line {frame.lineno})"
        if not path.suffix or path.is_relative_to(_OURS):
            continue
        if not {"site-packages", "dist-packages"} & set(path.parts):
            own = own if path.is_relative_to(_STANDARD_LIBRARY) else place
        elif not {"langgraph", "langchain_core"} & set(path.parts):
            installed = place
    return own or installed


def frames_of(error: BaseException) -> str:
    """Format a traceback for the log. It leaves out the exception's text, which may hold a customer's data."""
    lines: list[str] = []
    cause: BaseException | None = error
    while cause is not None and len(lines) < 500:
        name = type(cause).__name__
        lines.append(name if cause is error else f"Caused by {name}")
        frames = traceback.extract_tb(cause.__traceback__, limit=-100)
        lines += [f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}' for frame in frames]
        cause = cause.__cause__
    return "\n".join(lines)
