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
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MANAGE = (sys.executable, str(Path(__file__).resolve().parents[2] / "manage.py"))
_NOT_INHERITED = re.compile(r"MEREHAVEN_(?!POSTGRES_BIN$).*|DATABASE_URL|CELERY_BROKER_URL|DJANGO_SETTINGS_MODULE")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def eventually(look, *, seconds=40):
    """The first true value that `look` gives."""
    give_up_at = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < give_up_at, f"Still {found!r} after {seconds} s"
        time.sleep(0.1)
    return found


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@dataclass(frozen=True)
class Reply:
    status: int
    text: str

    def json(self):
        return json.loads(self.text)


class Stack:
    """`with Stack("--demo", env={...}) as stack: stack.start()`. Leaving the block stops it and deletes its home."""

    def __init__(self, *arguments, env=None, program=MANAGE):
        self.arguments, self.program = arguments, program
        # Not pytest's tmp_path, which is closed to the user that runs PostgreSQL in root's place.
        self.folder = Path(tempfile.mkdtemp(prefix="merehaven-journey-")).resolve()
        self.folder.chmod(0o711)
        self.home, self._log = self.folder / "home", self.folder / "up.log"
        self.env = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Dozens of processes would each compile the same files.
        self.env |= {"MEREHAVEN_HOME": str(self.home), "MEREHAVEN_DEMO_WITHOUT_HISTORY": "true"} | (env or {})
        self.process, self.url, self._tokens = None, "", {}

    def __enter__(self):
        return self

    def __exit__(self, *error):
        try:
            if self.is_up:
                self.stop()
        finally:
            self.kill()
            shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def is_up(self):
        return self.process is not None and self.process.poll() is None

    @property
    def output(self):
        """What the latest `up` has printed."""
        return self._log.read_text()

    def launch(self, *arguments):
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

    def start(self):
        self.launch("up", "--port", "0", *self.arguments)

        def address():
            assert self.is_up, self.output
            return re.search(r"running at (http://\S+)/\n", self.output)

        self.url = eventually(address, seconds=180)[1]
        return self

    def stop(self, how=signal.SIGTERM):
        """Signal its process group, as a terminal does. Returns the exit code."""
        os.killpg(self.process.pid, how)
        return self.process.wait(60)

    def kill(self):
        """As a power cut would: nothing gets a chance to tidy up."""
        while doomed := self.processes():
            for how in (signal.SIGSTOP, signal.SIGKILL):
                for process in doomed:
                    with suppress(psutil.NoSuchProcess):
                        process.send_signal(how)
            eventually(lambda: not alive(doomed))
        if self.process:
            self.process.wait()

    def processes(self):
        """Whatever runs in this stack's folder, orphans and PostgreSQL included."""
        found = psutil.process_iter(["cwd"])
        return alive([each for each in found if Path(each.info["cwd"] or "/").is_relative_to(self.folder)])

    def child(self, name):
        """The `web`, `worker` or `scheduler` process, if it is running."""
        for process in alive(psutil.Process(self.process.pid).children()):
            with suppress(psutil.NoSuchProcess):
                if name in process.cmdline():
                    return process
        return None

    def postgres(self):
        return psutil.Process(int((self.home / "postgres/data/postmaster.pid").read_text().split()[0]))

    def run(self, *arguments, stdin="", env=None):
        """Run a command in this home, however it ends."""
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )

    def command(self, *arguments, **options):
        """Run a command that must succeed, and return what it printed."""
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def refusal(self, *arguments, **options):
        """Run a command that must fail with one line, and return that line."""
        result = self.run(*arguments, **options)
        assert result.returncode == 1, result.stdout + result.stderr
        assert len((result.stdout + result.stderr).splitlines()) == 1, result.stdout + result.stderr
        return result.stderr

    def request(self, path, *, body=None, headers=None):
        request = urllib.request.Request(self.url + path, body, headers or {})
        try:
            reply = _DIRECT.open(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return Reply(reply.status, reply.read().decode())

    def api(self, name, role=None):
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

    def get(self, path):
        return self.stack.request(f"/api/v1/{path}", headers={"Authorization": f"Bearer {self.token}"})

    def post(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        return self.stack.request(f"/api/v1/{path}", body=json.dumps(body or {}).encode(), headers=headers)

    def start(self, agent, value):
        """As a service. Returns the thread's id."""
        reply = self.post("threads/", {"agent": agent, "input": value})
        assert reply.status == 202, reply.text
        return reply.json()["id"]

    def thread(self, thread_id, status):
        """The thread, once it has this status."""

        def look():
            reply = self.get(f"threads/{thread_id}/")
            return reply.status == 200 and reply.json()["status"] == status and reply.json()

        return eventually(look)

    def reviews(self, thread_id):
        """As a manager or an auditor: the thread's open reviews, once it has any."""
        return eventually(lambda: self.get(f"reviews/?status=open&thread={thread_id}").json()["results"])

    def decide(self, review, kind, **fields):
        """As a reviewer: claim it, answer yes to every check, and decide."""
        claimed = self.post(f"reviews/{review['id']}/claim/")
        assert claimed.status == 200, claimed.text
        checklist = {check["id"]: "yes" for check in review["checklist"]}
        body = {"claim": claimed.json()["claim"]["token"], "type": kind, "checklist": checklist} | fields
        reply = self.post(f"reviews/{review['id']}/decision/", body)
        assert reply.status == 201, reply.text
        return reply.json()
