"""Which of a graph's errors are worth another try."""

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
