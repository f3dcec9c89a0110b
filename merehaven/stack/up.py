"""`merehaven up`: the database, web server, worker and scheduler, in the foreground."""

import argparse
import http.client
import os
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from importlib import import_module
from pathlib import Path

from reviews.domain.errors import Conflict, Invalid, Refusal
from reviews.runtime.configfiles import interpreter_path, read_projects

from .. import environment
from ..arguments import Parser
from ..home import SETTING, Home
from .children import GRACE_SECONDS, Child
from .postgres import Cluster

_HOST = "127.0.0.1"
_FIRST_START = "Starting Merehaven… The first start sets up its data, which can take a minute or two."


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = Parser("up", f"Run everything on {_HOST} until Ctrl-C.")
    parser.add_argument("--demo", action="store_true", help="with the sandbox bank, its agents and one-click sign-in")
    parser.add_argument(
        "--config", action="append", metavar="langgraph.json", help="host this project’s graphs; once for each project"
    )
    parser.add_argument("--python", metavar="PATH", help="the interpreter of each project that names none")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="default 8000; 0 picks a free one")
    options = parser.parse_args(arguments)
    if not 0 <= options.port <= 65535:
        parser.error(f"there is no port {options.port}")
    return options


def run(arguments: Sequence[str]) -> None:
    options = _parse(arguments)
    home = Home.find(demo=options.demo)
    is_new = not home.path.exists()
    _choose_projects(options)
    os.environ[SETTING] = str(home.path)
    os.environ["MEREHAVEN_DEMO"] = str(options.demo)
    os.environ["MEREHAVEN_LOG_LEVEL"] = environment.text("MEREHAVEN_LOG_LEVEL", "warning")
    import_module("merehaven.settings")  # Refuse a wrong setting before a database is made or downloaded.
    stop = _StopSignal()
    with ExitStack() as stack:
        announce = stack.enter_context(home.running())
        listener = stack.enter_context(_listen(options.port))
        port = listener.getsockname()[1]
        address = f"http://{_HOST}:{port}/"
        announce(address)
        os.environ["MEREHAVEN_URL"] = environment.text("MEREHAVEN_URL", address)
        _progress(_FIRST_START if is_new else "Starting Merehaven…")
        cluster = Cluster(home) if environment.uses_embedded_database() else None
        if cluster:
            stack.enter_context(cluster.in_use())
        children: list[Child] = []
        stack.callback(_stop_all, children, stop)
        _prepare(children, stop)
        if not stop.received:
            web = Child("web", f"--fd={listener.fileno()}", handles=[listener.fileno()])
            children += [web, Child("worker", f"--grace={GRACE_SECONDS}"), Child("scheduler")]
            _await_web(web, port, stop)
        if not stop.received:
            print(
                f"\nMerehaven is running at {address}\nIts data is in {home.path}. "
                f"{environment.describe_database(home)} Ctrl-C stops it.",
                flush=True,
            )
        _supervise(children, cluster, stop)
        _progress("Stopping…")


def _choose_projects(options: argparse.Namespace) -> None:
    """Check the projects' files, and name them in the environment that every child gets."""
    configs = options.config or environment.configs()
    python = options.python or environment.text("MEREHAVEN_PYTHON")
    read_projects(configs, python)
    paths = [str(Path(config).absolute()) for config in configs]
    for config, path in zip(configs, paths, strict=True):
        environment.require_own_addresses(config)
        if os.pathsep in path:
            raise Invalid(f"{path} cannot be hosted, since its path has a “{os.pathsep}” in it.")
    os.environ["MEREHAVEN_CONFIG"] = os.pathsep.join(paths)
    os.environ["MEREHAVEN_PYTHON"] = python and interpreter_path(python, Path.cwd())


def _progress(text: str) -> None:
    """Print progress on a terminal only, so that in a log a failed start stays one line."""
    if sys.stderr.isatty():
        print(text, file=sys.stderr, flush=True)


class _StopSignal:
    received = 0

    def __init__(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
                signal.signal(number, self._receive)

    def _receive(self, number: int, frame: object) -> None:
        self.received += 1


def _listen(port: int) -> socket.socket:
    """Bind the web server's socket here, so that requests wait out its restart rather than fail."""
    try:
        return socket.create_server((_HOST, port), backlog=1024)
    except PermissionError:
        raise Invalid(f"This user may not listen on port {port}. Choose another with --port.") from None
    except OSError:
        raise Conflict(f"Port {port} is already in use. Choose another with --port.") from None


def _prepare(children: list[Child], stop: _StopSignal) -> None:
    """Run `prepare` in a child, so that this process never holds Django or anyone's graphs in memory."""
    child = Child("prepare", "--alone")
    children.append(child)
    while child.exit_code() is None and not stop.received:
        time.sleep(0.05)
    code = 0 if stop.received else child.exit_code()
    _stop_all(children, stop)
    if code:
        sys.exit(1)  # It has printed the cause.


def _await_web(web: Child, port: int, stop: _StopSignal) -> None:
    while not stop.received:
        if web.exit_code() is not None:
            raise Invalid("The web server did not start.")
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(_HOST, port, timeout=1)) as client,
        ):
            client.request("GET", "/healthz")
            if client.getresponse().status == 200:
                return
        time.sleep(0.1)


def _supervise(children: Sequence[Child], cluster: Cluster | None, stop: _StopSignal) -> None:
    while not stop.received:
        if cluster and cluster.process() is None:
            print("merehaven: PostgreSQL ended; restarting it.", file=sys.stderr, flush=True)
            try:
                cluster.start()
            except Refusal as refusal:
                print(f"merehaven: {refusal}", file=sys.stderr, flush=True)
                time.sleep(2)
        for child in children:
            child.restart_if_dead()
        time.sleep(0.5)


def _stop_all(children: list[Child], stop: _StopSignal) -> None:
    for child in children:
        child.ask_to_stop()
    deadline = time.monotonic() + GRACE_SECONDS
    while children:
        child = children.pop()
        if child.name == "worker":
            _await_worker(child, stop, patience=deadline + 1)
        child.finish(by=deadline)


def _await_worker(worker: Child, stop: _StopSignal, *, patience: float) -> None:
    """Wait for the worker to end itself, which it does after the grace period once no approved step is running."""
    give_up_at = patience + import_module("merehaven.settings").MEREHAVEN_TIME_LIMIT_SECONDS
    has_said = False
    while worker.exit_code() is None and stop.received < 2 and time.monotonic() < give_up_at:
        if time.monotonic() > patience and not has_said:
            print("merehaven: waiting for an approved step to finish. Ctrl-C again cuts it short.", file=sys.stderr)
            has_said = True
        time.sleep(0.05)
