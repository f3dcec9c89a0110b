"""A small disk for Merehaven's home, which can be filled. Mounting it needs root."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1500m,mode=711", "merehaven-faults", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def keep_full(folder: Path, *, seconds: float) -> None:
    """Take all the free space, and whatever is freed meanwhile."""
    assert folder.is_mount(), "only a disk of the harness’s own may be filled"
    filler = folder / "filler"
    until = time.monotonic() + seconds
    with filler.open("wb") as file:
        while time.monotonic() < until:
            with suppress(OSError):
                os.posix_fallocate(file.fileno(), filler.stat().st_size, shutil.disk_usage(folder).free)
            time.sleep(0.05)
    filler.unlink()
