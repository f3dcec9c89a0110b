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
    small, large = _costs(receipts // 10, with_extras=True), _costs(receipts, with_extras=False)
    for step, (seconds, memory) in large.items():
        name = f"{step} {receipts:,} receipts, beside {receipts // 10:,}"
        yield Result(f"{name}: time", seconds, small[step][0], "s", most=12)
        yield Result(f"{name}: memory", memory, small[step][1], "MB", most=1.5)
    for step in sorted(small.keys() - large.keys()):
        yield Result(f"{step} {receipts // 10:,} receipts", small[step][0], None, "s")


def _costs(receipts: int, *, with_extras: bool) -> dict[str, tuple[float, float]]:
    """Each step has a process of its own, so that its peak of memory is its own. The time to start is taken off."""
    print(f"  {receipts:,} receipts", file=sys.stderr, flush=True)
    with Stack(env={"MEREHAVEN_DEMO": "true"}) as stack:
        inside(stack, "log", "fill", receipts)
        start, _ = _watch(launch(stack, "log", "nothing"))
        costs = {"Sealing": _watch(launch(stack, "log", "seal"), less=start)}
        inside(stack, "log", "vacuum")
        costs["Exporting"] = _watch(launch(stack, "log", "pack", pack := stack.folder / "pack.zip"), less=start)
        if with_extras:
            costs["The self-check of"] = _watch(launch(stack, "log", "check"), less=start)
            costs["A CSV of"] = _watch(launch(stack, "log", "csv", stack.folder / "receipts.csv"), less=start)
        (key := stack.folder / "key").write_text(stack.command("key"))
        verify = [*MANAGE, "verify", str(pack), "--key", str(key), "--quiet"]
        start, _ = _watch(subprocess.Popen([*MANAGE, "verify", "--help"], stdout=subprocess.DEVNULL))
        return costs | {"Verifying": _watch(subprocess.Popen(verify, stdout=subprocess.DEVNULL), less=start)}


def _watch(step: "subprocess.Popen[bytes]", *, less: float = 0) -> tuple[float, float]:
    """Seconds and peak megabytes. The peak that `wait4` gives would start from this process's own size."""
    began, peak, status = time.monotonic(), 0, Path(f"/proc/{step.pid}/status")
    with step:
        while step.poll() is None:
            with suppress(OSError, IndexError):  # It has just ended.
                peak = int(status.read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.05)
    if step.returncode:
        raise RuntimeError(f"{step.args!r} failed.")
    return time.monotonic() - began - less, peak * 1024 / 1e6
