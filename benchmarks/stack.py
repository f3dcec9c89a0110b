"""The real stack in a home of its own, driven from outside as an operator and a service would."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

MANAGE = (sys.executable, str(Path(__file__).resolve().parents[1] / "manage.py"))
_NOT_INHERITED = re.compile(r"MEREHAVEN_(?!POSTGRES_BIN$).*|DATABASE_URL|CELERY_BROKER_URL|DJANGO_SETTINGS_MODULE")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

T = TypeVar("T")


def eventually(look: Callable[[], T | None], *, seconds: float = 40, every: float = 0.1) -> T:
    """The first true value that `look` gives."""
    give_up_at = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < give_up_at, f"Still {found!r} after {seconds} s"
        time.sleep(every)
    return found


def alive(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def keep_logs(folders: Iterable[Path], file: Path) -> None:
    """Add the `.log` files of these folders to one file."""
    with file.open("a") as kept:
        for folder in folders:
            for log in sorted(folder.glob("*.log")):
                kept.write(f"==> {log.name} <==\n{log.read_text(errors='replace')}\n")


@dataclass(frozen=True)
class Reply:
    status: int
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


class Stack:
    """`with Stack("--demo", env={...}) as stack: stack.start()`. Leaving the block stops it and deletes its home."""

    def __init__(
        self, *arguments: object, env: Mapping[str, str] | None = None, program: Sequence[str | Path] = MANAGE
    ) -> None:
        self.arguments = arguments
        self.program = program
        # Not pytest's tmp_path, which is closed to the user that runs PostgreSQL in root's place.
        self.folder = Path(tempfile.mkdtemp(prefix="merehaven-journey-")).resolve()
        self.folder.chmod(0o711)
        self.home = self.folder / "home"
        self._log = self.folder / "up.log"
        self.env = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Dozens of processes would each compile the same files.
        self.env |= {"MEREHAVEN_HOME": str(self.home), "MEREHAVEN_DEMO_WITHOUT_HISTORY": "true", **(env or {})}
        self.process: subprocess.Popen[bytes] | None = None
        self.url = ""
        self._tokens: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            if self.is_up:
                self.stop()
        finally:
            self.kill()
            shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def is_up(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def output(self) -> str:
        """What the latest `up` has printed."""
        return self._log.read_text()

    def launch(self, *arguments: object) -> Self:
        if self._log.exists():
            self._log.rename(self.folder / f"up-{time.time():.0f}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        return self

    def start(self) -> Self:
        self.launch("up", "--port", "0", *self.arguments)

        def address() -> re.Match[str] | None:
            assert self.is_up, self.output
            return re.search(r"running at (http://\S+)/\n", self.output)

        self.url = eventually(address, seconds=300)[1]
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signal its process group, as a terminal does. Returns the exit code."""
        assert self.process
        os.killpg(self.process.pid, how)
        return self.process.wait(60)

    def kill(self) -> None:
        """As a power cut would: nothing gets a chance to tidy up."""
        while doomed := self.processes():
            for how in (signal.SIGSTOP, signal.SIGKILL):
                for process in doomed:
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(how)
            eventually(lambda: not alive(doomed))
        if self.process:
            self.process.wait()

    def processes(self) -> list[psutil.Process]:
        """Whatever runs in this stack's folder, orphans and PostgreSQL included, and its runners."""
        found = psutil.process_iter(["cwd"])
        here = alive([each for each in found if Path(each.info["cwd"] or "/").is_relative_to(self.folder)])
        started = []
        for process in here:
            with suppress(psutil.NoSuchProcess):
                started += process.children()
        return alive(dict.fromkeys([*here, *started]))

    def runners(self) -> list[psutil.Process]:
        found = []
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                if any(word.endswith("runner/start.py") for word in process.cmdline()):
                    found.append(process)
        return found

    def child(self, name: str) -> psutil.Process | None:
        """The `web`, `worker` or `scheduler` process, if it is running."""
        assert self.process
        for process in alive(psutil.Process(self.process.pid).children()):
            with suppress(psutil.NoSuchProcess):
                if name in process.cmdline():
                    return process
        return None

    def postgres(self) -> psutil.Process:
        return psutil.Process(int((self.home / "postgres/data/postmaster.pid").read_text().split()[0]))

    def run(
        self, *arguments: object, stdin: str = "", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run a command in this home, however it ends."""
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )

    def command(self, *arguments: object, **options: Any) -> str:
        """Run a command that must succeed, and return what it printed."""
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def refusal(self, *arguments: object, **options: Any) -> str:
        """Run a command that must fail with one line, and return that line."""
        result = self.run(*arguments, **options)
        assert result.returncode == 1, result.stdout + result.stderr
        assert len((result.stdout + result.stderr).splitlines()) == 1, result.stdout + result.stderr
        return result.stderr

    def request(self, path: str, *, body: bytes | None = None, headers: dict[str, str] | None = None) -> Reply:
        request = urllib.request.Request(self.url + path, body, headers or {})
        try:
            reply = _DIRECT.open(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return Reply(reply.status, reply.read().decode())

    def api(self, name: str, role: str | None = None) -> "Api":
        """The API as this account. Give a role to create the account first."""
        if name not in self._tokens:
            if role:
                self.command("user", name, "--role", role)
            self._tokens[name] = self.command("token", name)
        return Api(self, self._tokens[name])


@dataclass(frozen=True)
class Api:
    stack: Stack
    token: str

    def get(self, path: str) -> Reply:
        return self.stack.request(f"/api/v1/{path}", headers={"Authorization": f"Bearer {self.token}"})

    def post(self, path: str, body: object = None) -> Reply:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return self.stack.request(f"/api/v1/{path}", body=json.dumps(body or {}).encode(), headers=headers)

    def start(self, agent: str, value: object) -> str:
        """As a service. Returns the thread's id."""
        reply = self.post("threads/", {"agent": agent, "input": value})
        assert reply.status == 202, reply.text
        return str(reply.json()["id"])

    def thread(self, thread_id: str, status: str) -> Any:
        """The thread, once it has this status."""

        def look() -> Any:
            reply = self.get(f"threads/{thread_id}/")
            return reply.status == 200 and reply.json()["status"] == status and reply.json()

        return eventually(look)

    def reviews(self, thread_id: str) -> Any:
        """As a manager or an auditor: the thread's open reviews, once it has any."""
        return eventually(lambda: self.get(f"reviews/?status=open&thread={thread_id}").json()["results"])

    def decide(self, review: Mapping[str, Any], kind: str, **fields: object) -> Any:
        """As a reviewer: claim it, answer yes to every check, and decide."""
        claimed = self.post(f"reviews/{review['id']}/claim/")
        assert claimed.status == 200, claimed.text
        checklist = {check["id"]: "yes" for check in review["checklist"]}
        body = {"claim": claimed.json()["claim"]["token"], "type": kind, "checklist": checklist} | fields
        reply = self.post(f"reviews/{review['id']}/decision/", body)
        assert reply.status == 201, reply.text
        return reply.json()
