"""Reading what an auditor hands to the verifier: a pack, keys and a head. None of it is trusted yet."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ...core.textfiles import read_text
from ...domain.errors import Invalid
from . import pack_layout
from .notes import PRIVATE, BadNote, Head, PublicKey

SMALL_BYTES = 1 << 20
_LINE_BYTES = 1 << 26
# A damaged header can ask for a password, an unknown method or an impossible offset.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError, OverflowError)


class Unreadable(Exception):
    """One file of the pack is absent or damaged."""


class Pack:
    """A zip, or the folder that it was unpacked into. Nothing is ever extracted."""

    def __init__(self, path: Path, archive: zipfile.ZipFile | None) -> None:
        self._path = path
        self._archive = archive
        if archive:
            names = [item.filename for item in archive.infolist() if item.file_size or not item.filename.endswith("/")]
        else:
            names = [file.relative_to(path).as_posix() for file in sorted(path.rglob("*")) if not file.is_dir()]
        # Zipping an unpacked pack again often puts it inside a folder.
        inside = [name for name in names if name.rpartition("/")[2] == pack_layout.MANIFEST]
        if not inside:
            raise Invalid(f"{path} has no {pack_layout.MANIFEST}, so it is not an audit pack, or not a whole one.")
        self._folder = min(inside, key=len).removesuffix(pack_layout.MANIFEST)
        self.names = [
            name.removeprefix(self._folder) if name.startswith(self._folder) else f"../{name}" for name in names
        ]
        self._known = set(self.names)

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        full = self._folder + name
        if name not in self._known or not (self._archive or (self._path / full).is_file()):
            raise Unreadable
        try:
            with self._archive.open(full) if self._archive else (self._path / full).open("rb") as file:
                yield file
        except _DAMAGE:
            raise Unreadable from None

    def blocks(self, name: str) -> Iterator[bytes]:
        with self._open(name) as file:
            while block := file.read(SMALL_BYTES):
                yield block

    def text(self, name: str) -> str:
        with self._open(name) as file:
            return file.read(SMALL_BYTES).decode(errors="replace")

    def lines(self, name: str) -> Iterator[bytes]:
        """As many of a file's lines as can be read. Comparing digests reports any damage."""
        try:
            with self._open(name) as file:
                while line := file.readline(_LINE_BYTES):
                    yield line
        except Unreadable:
            return


@contextmanager
def open_pack(path: Path) -> Iterator[Pack]:
    if path.is_dir():
        yield Pack(path, None)
        return
    try:
        path.open("rb").close()
    except OSError as error:
        raise Invalid(f"Cannot read {path}: {(error.strerror or str(error)).lower()}.") from None
    try:
        archive = zipfile.ZipFile(path)
    except _DAMAGE:
        raise Invalid(f"{path} is not a zip file, or was cut short. Give the audit pack as it was exported.") from None
    with archive:
        yield Pack(path, archive)


def _lines_of(path: Path) -> list[tuple[int, str]]:
    """A file's numbered lines, without what mail and editors add: indents, blank lines and comments."""
    if path.is_file() and path.stat().st_size > SMALL_BYTES:
        raise Invalid(f"{path} is far too large to be a key or a tree head.")
    lines = enumerate((" ".join(line.split()) for line in read_text(path).split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def read_keys(path: Path) -> list[PublicKey]:
    if zipfile.is_zipfile(path):
        raise Invalid(f"{path} is a zip file, not a key. Take the key from “merehaven key”, never from a pack.")
    keys = []
    for number, line in _lines_of(path):
        if line.startswith(PRIVATE):
            raise Invalid(f"{path} holds the private key, which must stay secret. Give what “merehaven key” prints.")
        try:
            keys.append(PublicKey.parse(line))
        except BadNote as fault:
            raise Invalid(f"{path}, line {number}: this {fault}. Give what “merehaven key” prints.") from None
    if not keys:
        raise Invalid(f"{path} holds no key. Give what “merehaven key” prints.")
    return keys


def read_head(path: Path, keys: Sequence[PublicKey]) -> Head:
    """Read a tree head from its own file, or from an earlier pack."""
    try:
        if path.is_dir() or zipfile.is_zipfile(path):
            with open_pack(path) as pack:
                return Head.open(pack.text(pack_layout.HEAD), keys)
        lines = [f"{line}\n" for _, line in _lines_of(path)]
        text = "".join(line for line in lines if not line.startswith("— "))
        signatures = "".join(line for line in lines if line.startswith("— "))
        if not signatures:
            raise BadNote("has no signature line, which starts with “—”. Give the whole head, saved as UTF-8")
        return Head.open(f"{text}\n{signatures}", keys)
    except BadNote as fault:
        raise Invalid(f"The tree head in {path} {fault}.") from None
    except Unreadable:
        raise Invalid(f"{path} has no readable {pack_layout.HEAD}.") from None
