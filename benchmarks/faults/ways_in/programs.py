"""The programs that run beside Merehaven, each of which can be killed and started again."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from ..record import Json


class Program:
    def __init__(self, name: str, command: Sequence[object], folder: Path, env: Mapping[str, str]) -> None:
        self._command = [str(word) for word in command]
        self._folder = folder
        self._env = env
        self._log = folder / f"{name}.log"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.end(signal.SIGKILL)

    def start(self) -> None:
        self._launch(pipes=None)

    def _launch(self, *, pipes: int | None) -> None:
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                cwd=self._folder,
                env=self._env,
                stdin=pipes or subprocess.DEVNULL,
                stdout=pipes or log,
                stderr=log,
                bufsize=0,
                process_group=0,
            )

    def end(self, how: signal.Signals) -> None:
        """Signal the program, wait until it has ended, and kill whatever it has left behind."""
        self.process.send_signal(how)
        self.process.wait(120)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def restart(self, how: signal.Signals) -> None:
        self.end(how)
        self.start()


class Answering(Program):
    """A program that reads lines of JSON, and answers each with a line that has the same `id`."""

    greeting: Sequence[Json] = ()
    """What it must be sent first."""

    def start(self) -> None:
        self._launch(pipes=subprocess.PIPE)
        awaited: dict[str, Future[Any]] = {}
        for message in self.greeting:
            _write(self.process, message)
        self._line = (self.process, awaited)
        threading.Thread(target=_read, args=self._line, daemon=True).start()

    def call(self, message: Json) -> Any:
        """The reply, or None if the program ends first."""
        process, awaited = self._line
        key = uuid4().hex
        reply = awaited[key] = Future()
        _write(process, {**message, "id": key})
        while process.poll() is None:
            with suppress(TimeoutError):
                return reply.result(1)
        return reply.result() if reply.done() else None


def _write(process: "subprocess.Popen[bytes]", message: Json) -> None:
    assert process.stdin
    with suppress(OSError, ValueError):
        process.stdin.write(json.dumps(message).encode() + b"\n")


def _read(process: "subprocess.Popen[bytes]", awaited: dict[str, Future[Any]]) -> None:
    assert process.stdin
    assert process.stdout
    with process.stdin, process.stdout:
        for line in process.stdout:
            with suppress(ValueError, KeyError):  # A line that a kill cut short, or one that answers nothing.
                reply = json.loads(line)
                awaited.pop(reply["id"]).set_result(reply)


class Gateway(Answering):
    greeting = (
        {
            "jsonrpc": "2.0",
            "id": "hello",
            "method": "initialize",
            "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "", "version": ""}},
        },
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
    )
