"""Sealing, exporting and verifying the log, beside a log of a tenth the size."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..stack import MANAGE, Stack
from .outside import inside, launch
from .results import Result


def measure(*, receipts: int) -> Iterator[Result]:
    small = _costs(receipts // 10, with_extras=True)
    large = _costs(receipts, with_extras=False)
    for step, (seconds, memory) in large.items():
        name = f"{step} {receipts:,} receipts, beside {receipts // 10:,}"
        yield Result(f"{name}: time", seconds, small[step][0], "s", most=12)
        yield Result(f"{name}: memory", memory, small[step][1], "MB", most=1.5)
    for step in sorted(small.keys() - large.keys()):
        yield Result(f"{step} {receipts // 10:,} receipts", small[step][0], None, "s")


def _costs(receipts: int, *, with_extras: bool) -> dict[str, tuple[float, float]]:
    """Each step has a process of its own, so that its peak of memory is its own. The time to start is left out."""
    print(f"  {receipts:,} receipts", file=sys.stderr, flush=True)
    with Stack(env={"MEREHAVEN_DEMO": "true"}) as stack:
        inside(stack, "log", "fill", receipts)
        costs = {"Sealing": _step(stack, "seal")}
        inside(stack, "log", "vacuum")
        costs["Exporting"] = _step(stack, "pack", pack := stack.folder / "pack.zip")
        if with_extras:
            costs["The self-check of"] = _step(stack, "check")
            costs["A CSV of"] = _step(stack, "csv", stack.folder / "receipts.csv")
        (key := stack.folder / "key").write_text(stack.command("key"))
        start = min(_verify("--help")[0] for _ in range(3))
        seconds, memory = _verify(pack, "--key", key, "--quiet")
        return costs | {"Verifying": (seconds - start, memory)}


def _step(stack: Stack, *arguments: object) -> tuple[float, float]:
    memory, output = _watch(launch(stack, "log", *arguments))
    return float(output), memory


def _verify(*arguments: object) -> tuple[float, float]:
    began = time.monotonic()
    memory, _ = _watch(subprocess.Popen([*MANAGE, "verify", *map(str, arguments)], stdout=subprocess.DEVNULL))
    return time.monotonic() - began, memory


def _watch(step: "subprocess.Popen[bytes]") -> tuple[float, bytes]:
    """Its peak in megabytes, and what it printed. The peak that `wait4` gives would start from this process's size."""
    peak = 0
    status = Path(f"/proc/{step.pid}/status")
    with step:
        while step.poll() is None:
            with suppress(OSError, IndexError):  # It has just ended.
                peak = int(status.read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.05)
        if step.returncode:
            raise RuntimeError(f"{step.args!r} failed.")
        return peak * 1024 / 1e6, step.stdout.read() if step.stdout else b""
