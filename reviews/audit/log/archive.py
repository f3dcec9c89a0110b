"""A zip that is sent as it is written, and ends with a signed list of its files."""

import hashlib
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import IO, cast

from . import pack_layout
from .notes import SigningKey


class _Outbox:
    """A buffer that `zipfile` writes to. It cannot seek, so each file's size comes after its bytes."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(data)
        return len(data)

    def flush(self) -> None:
        """Do nothing: only `take` empties it."""

    def take(self) -> bytes:
        taken = b"".join(self._parts)
        self._parts = []
        return taken


def signed_zip(files: Iterable[tuple[str, Iterable[bytes]]], signer: SigningKey, *, at: datetime) -> Iterator[bytes]:
    """Stream a zip of the files and a signed manifest. Each is read to its end before the next is asked for."""
    outbox = _Outbox()
    lines = [f"{pack_layout.TITLE}\n"]

    def member(name: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(name, at.timetuple()[:6])
        info.compress_type = zipfile.ZIP_DEFLATED
        info.external_attr = 0o100600 << 16
        return info

    with zipfile.ZipFile(cast(IO[bytes], outbox), "w") as archive:
        for name, blocks in files:
            digest = hashlib.sha256()
            # Another thread compresses each block while this one makes the next.
            with archive.open(member(name), "w", force_zip64=True) as file, ThreadPoolExecutor(1) as compressor:
                writing = compressor.submit(file.write, b"")
                for block in blocks:
                    digest.update(block)
                    writing.result()
                    if ready := outbox.take():
                        yield ready
                    writing = compressor.submit(file.write, block)
                writing.result()
            lines.append(f"{digest.hexdigest()}  {name}\n")
        archive.writestr(member(pack_layout.MANIFEST), signer.sign("".join(lines)))
    yield outbox.take()
