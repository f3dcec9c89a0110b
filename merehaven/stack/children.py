"""One process that `up` keeps running."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import parent_pipe

GRACE_SECONDS = 8
"""How long a child of `up` has to stop."""
_STEADY_SECONDS = 30
_MANAGE = Path(__file__).resolve().parents[2] / "manage.py"
# -P keeps the working directory, which may be an agent's project, from shadowing our packages.
ENTRY = [str(_MANAGE)] if _MANAGE.is_file() else ["-P", "-m", "merehaven"]


class Child:
    def __init__(self, *arguments: str, handles: Sequence[int] = ()) -> None:
        self.name = arguments[0]
        self._arguments = arguments
        self._handles = handles
        self._crashes = 0
        self._restart_at = 0.0
        self._launch()

    def _launch(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, *ENTRY, *self._arguments],
            stdin=subprocess.PIPE,
            pass_fds=self._handles,
            env=os.environ | {parent_pipe.SETTING: "1"},
            start_new_session=True,  # Ctrl-C reaches `up` alone, which then stops each child in order.
        )
        self._launched_at = time.monotonic()
        self._restart_at = 0.0

    def exit_code(self) -> int | None:
        return self._process.poll()

    def restart_if_dead(self) -> None:
        """Restart it if it has died, more slowly each time that it dies young."""
        code = self.exit_code()
        now = time.monotonic()
        if code is not None and not self._restart_at:
            self._kill_group()
            self._crashes = self._crashes + 1 if now - self._launched_at < _STEADY_SECONDS else 0
            self._restart_at = now + min(0.25 * 2**self._crashes, 8)
            print(f"merehaven: the {self.name} process ended ({code}); restarting it.", file=sys.stderr, flush=True)
        if self._restart_at and now >= self._restart_at:
            self._launch()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def finish(self, *, by: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(0.0, by - time.monotonic()))
        if not self._restart_at:
            self._kill_group()

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()
