"""Children of `up` end when it does, even if it is killed: it holds the other end of their standard input."""

import os
import signal
import threading

SETTING = "MEREHAVEN_SUPERVISED"

_pipe: int | None = None


def hold() -> bool:
    """In a child of `up`, keep its input aside for `watch`. Returns whether this is one."""
    global _pipe
    if not os.environ.pop(SETTING, ""):
        return False
    _pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A graph that reads its input gets nothing, at once.
    return True


def watch() -> None:
    """In a child of `up`, start the thread that waits for its end. A process that forks leaves this to its copies."""
    if _pipe is not None:
        threading.Thread(target=_end_with_up, args=[_pipe], name="parent-pipe", daemon=True).start()


def _end_with_up(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)
