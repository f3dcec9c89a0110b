"""The operating system's limits on a process."""

import resource
from contextlib import suppress

_FILES = 10_240
"""The most that macOS allows."""


def allow_many_files() -> None:
    """Each waiting caller, and each run that waits on a model, holds a socket. The usual limit is 1,024 or 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _FILES if hard == resource.RLIM_INFINITY else min(_FILES, hard)
    if 0 <= soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
