"""Encrypting a backup to age recipients, and reading one back. Nothing plain is written to disk either way."""

import io
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import pyrage
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes
from pyrage.x25519 import Identity, Recipient

from reviews.core.textfiles import decode_text
from reviews.domain.errors import Invalid

_STARTS = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----")
_SECRET = re.compile("AGE-SECRET-KEY-1", re.IGNORECASE)
_BLOCK_BYTES = 16


def parse_recipient(text: str) -> Recipient:
    try:
        return Recipient.from_str(text.strip())
    except pyrage.RecipientError:  # The text is not quoted, since it may be the secret half.
        raise Invalid("--encrypt-to takes a whole public key that starts with age1, as age-keygen prints.") from None


@contextmanager
def writing(target: IO[bytes], recipients: Sequence[Recipient]) -> Iterator[IO[bytes]]:
    """Gives a stream whose bytes reach `target` encrypted. With no recipients, it gives `target` itself."""
    if not recipients:
        yield target
        return
    watched = _Watched(target)
    read_end, write_end = os.pipe()

    def encrypt() -> None:
        with os.fdopen(read_end, "rb") as plain:
            pyrage.encrypt_io(plain, watched, recipients)

    with ThreadPoolExecutor(1) as pool:
        encrypting = pool.submit(encrypt)
        with suppress(BrokenPipeError), os.fdopen(write_end, "wb") as pipe:  # If it has stopped, it says why below.
            yield pipe
    if watched.error:
        raise watched.error
    encrypting.result()


class _Watched:
    """Keeps a failed write's error. pyrage drops the error of its last write, and reports success."""

    def __init__(self, target: IO[bytes]) -> None:
        self._target = target
        self.error: OSError | None = None

    def write(self, content: bytes) -> int:
        try:
            return self._target.write(content)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """Flushing is left to the file's owner, who sees its errors."""


@contextmanager
def reading(file: Path, key_file: Path | None) -> Iterator[IO[bytes]]:
    """Gives the backup's plain bytes as a file that can seek. An encrypted one has been authenticated whole."""
    with _open(file) as source:
        if not source.peek().startswith(_STARTS):
            yield source
            return
        if key_file is None:
            raise Invalid(f"{file} is encrypted. Give its key’s file with --key.")
        identities = _read_keys(key_file)
        with tempfile.TemporaryFile(buffering=0) as disk:
            scratch = _Scratch(disk)
            _decrypt(source, scratch, identities, file=file, key_file=key_file)
            yield cast(IO[bytes], scratch)


def _open(file: Path) -> io.BufferedReader:
    try:
        return file.open("rb")
    except OSError as error:
        if _SECRET.search(str(file)):
            raise Invalid("Name the file that holds the key, and not the key itself.") from None
        raise Invalid(f"Cannot read {file}: {(error.strerror or str(error)).lower()}.") from None


def _read_keys(key_file: Path) -> list[Identity]:
    """Read a file in age-keygen's format. No message quotes a line."""
    with _open(key_file) as source:
        if source.peek().startswith(_STARTS):
            raise Invalid(f"{key_file} is itself encrypted. If it holds the key, use: --key <(age -d {key_file})")
        text = decode_text(source.read(), key_file)
    identities = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        try:
            identities.append(Identity.from_str(line))
        except pyrage.IdentityError:
            fault = "this is the public half. Restoring needs a" if line.startswith("age1") else "expected a whole"
            raise Invalid(f"{key_file}, line {number}: {fault} key that starts with AGE-SECRET-KEY-1.") from None
    if not identities:
        raise Invalid(f"{key_file} holds no key. It needs a line that starts with AGE-SECRET-KEY-1.")
    return identities


def _decrypt(source: IO[bytes], scratch: "_Scratch", identities: list[Identity], *, file: Path, key_file: Path) -> None:
    try:
        pyrage.decrypt_io(source, scratch, identities)
    except (pyrage.DecryptError, OSError) as error:
        if "No matching keys" in str(error):
            raise Invalid(f"No key in {key_file} opens {file}. It was encrypted to another recipient.") from None
        if not scratch.error:
            raise Invalid(f"{file} is damaged, or has been cut short.") from None
    if scratch.error:
        cause = (scratch.error.strerror or str(scratch.error)).lower()
        raise Invalid(f"Cannot unpack {file} in {tempfile.gettempdir()}: {cause}. Set TMPDIR to another folder.")


class _Scratch(io.RawIOBase):
    """A file that is written once from its start, and then read anywhere, under a key that is only in memory.

    A zip is read from its end, and pyrage cannot seek. AES in counter mode can start at any block.
    """

    def __init__(self, disk: IO[bytes]) -> None:
        self._disk = disk
        self._cipher = algorithms.AES(os.urandom(32))
        self.error: OSError | None = None

    def _keystream(self) -> CipherContext:
        block, within = divmod(self._disk.tell(), _BLOCK_BYTES)
        stream = Cipher(self._cipher, modes.CTR(block.to_bytes(_BLOCK_BYTES))).encryptor()
        stream.update(bytes(within))
        return stream

    def write(self, content: Any) -> int:
        try:
            return self._disk.write(self._keystream().update(content))
        except OSError as error:
            self.error = error
            raise

    def read(self, size: int = -1) -> bytes:
        stream = self._keystream()
        return stream.update(self._disk.read(size))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._disk.seek(offset, whence)
