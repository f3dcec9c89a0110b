"""Starting a runner as a child process, reading its pipe, and making sure that it has ended."""

import logging
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import psutil

from ...runner import start, wire
from ...runner.messages import Load
from ..configfiles import Project
from .environment import environment_for, runner_account
from .runners import Lane, Runner

# A runner ends itself when its pipe closes, but cannot while a graph holds the interpreter. This can.
_GUARDIAN = 'read line; kill -s KILL -- "-$0" 2> /dev/null'
_LONGEST_CAUSE = 2000

logger = logging.getLogger(__name__)


class ProcessRunner(Runner):
    """Raises OSError if the interpreter cannot be run at all."""

    def __init__(self, project: Project, lane: Lane) -> None:
        super().__init__(lane)
        self.was_killed = False
        self.agents_at_the_end: set[str] = set()
        """Those whose code was running when it ended."""
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._pipe, theirs = socket.socketpair()
        try:
            with theirs:
                self._popen = _spawn(project, theirs)
        except BaseException:
            self._pipe.close()
            raise
        self.pid = self._popen.pid
        self._process = psutil.Process(self.pid)
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", _GUARDIAN, str(self.pid)], stdin=subprocess.PIPE, env={}, start_new_session=True
        )
        with suppress(OSError):  # If Linux runs out of memory, it should take a runner and not the database.
            Path(f"/proc/{self.pid}/oom_score_adj").write_text("500")
        self.send(Load(project.import_folders, project.graphs))
        threading.Thread(target=wire.write_all, args=[self._outbox, self._pipe], name="to runner", daemon=True).start()
        threading.Thread(target=self._read, name="from runner", daemon=True).start()

    def send(self, message: object) -> None:
        self._outbox.put(wire.pack(message))

    def memory(self) -> int:
        with suppress(psutil.Error):
            return self._process.memory_info().rss
        return 0

    def has_exited(self) -> bool:
        """Whether the process has ended. Its pipe can stay open for longer, in a process that a graph has forked."""
        with suppress(psutil.NoSuchProcess):
            return self._process.status() == psutil.STATUS_ZOMBIE
        return True

    def has_children(self) -> bool:
        return bool(self._children())

    def _children(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return self._process.children(recursive=True)
        return []

    def kill(self) -> None:
        with self.lock:
            if not self.ending:
                self.was_killed = self.was_killed or not self.has_exited()
                self._kill_all()

    def _kill_all(self) -> None:
        for child in self._children():  # One may have left the group.
            with suppress(psutil.Error):
                child.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    def _read(self) -> None:
        refusal = ""
        with self._pipe, self._pipe.makefile("rb") as stream:
            try:
                refusal = stream.readline(_LONGEST_CAUSE).decode(errors="replace").strip()
                for data in () if refusal else wire.read_all(stream):
                    self.receive(data)
            except ConnectionError:
                pass
            except Exception:
                logger.exception("Runner %s sent something that cannot be read.", self.pid)
            _await_exit(self)
            self._end(refusal)

    def _end(self, refusal: str) -> None:
        with self.lock:
            self._kill_all()
            self._guardian.communicate()  # First, since the process id is ours only until it has been waited for.
            self.agents_at_the_end = {each.agent for each in self.open_sessions() if each.is_running}
            code = self._popen.wait()
            self.ending = refusal or self._how_it_ended(code)
        self._outbox.put(b"")
        self.nudge_all()

    def _how_it_ended(self, code: int) -> str:
        if self.was_killed:
            return "it had to be killed." if self.ready else "its graphs took too long to import."
        how = (
            f"it was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"it exited with code {code}"
        )
        return f"{how}." if self.ready else f"{how} before it had imported its graphs."


def _spawn(project: Project, pipe: socket.socket) -> subprocess.Popen[bytes]:
    account = runner_account()
    as_user: dict[str, Any] = {}
    if account:
        groups = os.getgrouplist(account.pw_name, account.pw_gid)
        as_user = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": groups}
    return subprocess.Popen(
        [project.python, start.__file__, project.name],
        stdin=pipe.fileno(),
        cwd=project.folder,
        env=environment_for(project),
        start_new_session=True,
        **as_user,
    )


def _await_exit(runner: ProcessRunner) -> None:
    """Give a process that has closed its pipe a moment to exit, so that its own code is reported and not our signal."""
    give_up_at = time.monotonic() + 1
    while not runner.has_exited() and time.monotonic() < give_up_at:
        time.sleep(0.005)
