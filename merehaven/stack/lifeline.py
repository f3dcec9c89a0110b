"""Children of `up` end when it does, even if it is killed: it holds the other end of their standard input."""

import os
import signal
import threading

SETTING = "MEREHAVEN_SUPERVISED"


def hold() -> bool:
    """In a child of `up`, start watching. Returns whether this is one."""
    if not os.environ.pop(SETTING, ""):
        return False
    line = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A graph that reads its input gets nothing, at once.

    def watch() -> None:
        os.read(line, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
    return True
