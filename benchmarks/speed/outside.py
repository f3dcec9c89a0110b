"""Having a step of `inside.py` done in a stack's home. Django can be set up only once in a process."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..stack import Stack, eventually
from .client import Client, free_port

_ROOT = Path(__file__).resolve().parents[2]


def launch(stack: Stack, *arguments: object) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "benchmarks.speed.inside", *map(str, arguments)]
    env = stack.env | {"PYTHONPATH": str(_ROOT), "MEREHAVEN_LOG_LEVEL": "warning"}
    return subprocess.Popen(command, cwd=stack.folder, env=env, stdout=subprocess.PIPE)


def inside(stack: Stack, *arguments: object) -> Any:
    """What the step returns."""
    with launch(stack, *arguments) as step:
        output = step.communicate()[0]
    if step.returncode:
        raise RuntimeError(f"The step “{arguments[0]}” failed.")
    return json.loads(output.splitlines()[-1])


@contextmanager
def serving(stack: Stack) -> Iterator[str]:
    """The address of the stack's web server, with its database and nothing else running."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    with launch(stack, "serve", port) as server:
        try:
            eventually(lambda: server.poll() is not None or Client(url).is_answering("/healthz"), seconds=120)
            yield url
        finally:
            server.terminate()
