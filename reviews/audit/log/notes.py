"""Ed25519 keys, signed notes and tree heads, in the C2SP `signed-note` and `tlog-checkpoint` formats."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

PRIVATE = "PRIVATE+KEY+"
_ED25519 = b"\x01"
_KEY = re.compile(r"([^\s+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})")
_SIGNATURE = re.compile(r"— ([^\s+]+) ([A-Za-z0-9+/=]{8,})")
_HEAD = re.compile(r"([^\n]+)\n(0|[1-9][0-9]{0,17})\n([A-Za-z0-9+/]{43}=)\n(?:[^\n]+\n)*")


class BadNote(ValueError):
    """The message completes a sentence that starts with the name of the note or key."""


class UnknownSigner(BadNote):
    """The note may be sound, but none of the given keys has signed it."""


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    """Decode base64 in its one canonical spelling, as spare bits would let a byte change unnoticed."""
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        data = b""
    if to_base64(data) != text:
        raise BadNote("has damaged base64 in it")
    return data


@dataclass(frozen=True)
class PublicKey:
    name: str
    """Also the origin of the log that it signs."""
    raw: bytes

    @classmethod
    def parse(cls, text: str) -> "PublicKey":
        key = cls(*_key_parts(text))
        if str(key) != text:
            raise BadNote("has been mistyped or changed: its id does not match the rest")
        return key

    @property
    def id(self) -> bytes:
        return hashlib.sha256(f"{self.name}\n".encode() + _ED25519 + self.raw).digest()[:4]

    @property
    def label(self) -> str:
        return f"{self.name}+{self.id.hex()}"

    def __str__(self) -> str:
        return f"{self.label}+{to_base64(_ED25519 + self.raw)}"


@dataclass(frozen=True)
class SigningKey:
    name: str
    seed: bytes = field(repr=False)

    @classmethod
    def generate(cls, name: str) -> "SigningKey":
        return cls(name, Ed25519PrivateKey.generate().private_bytes_raw())

    @classmethod
    def parse(cls, text: str) -> "SigningKey":
        key = cls(*_key_parts(text.removeprefix(PRIVATE)))
        if key.reveal() != text:
            raise BadNote("has been mistyped or changed: its id does not match the rest")
        return key

    @property
    def public(self) -> PublicKey:
        return PublicKey(self.name, Ed25519PrivateKey.from_private_bytes(self.seed).public_key().public_bytes_raw())

    def reveal(self) -> str:
        return f"{PRIVATE}{self.public.label}+{to_base64(_ED25519 + self.seed)}"

    def sign(self, text: str) -> str:
        """The note: the text, which ends in a newline, then a blank line and the signature."""
        signature = Ed25519PrivateKey.from_private_bytes(self.seed).sign(text.encode())
        return f"{text}\n— {self.name} {to_base64(self.public.id + signature)}\n"


@dataclass(frozen=True)
class Keyring:
    signer: SigningKey
    retired: tuple[PublicKey, ...] = ()
    """Newest first. Their private halves are gone."""

    @property
    def public(self) -> list[PublicKey]:
        return [self.signer.public, *self.retired]

    def reveal(self) -> list[str]:
        return [self.signer.reveal(), *map(str, self.retired)]


def _key_parts(text: str) -> tuple[str, bytes]:
    parts = _KEY.fullmatch(text)
    if not parts or not parts[1].isprintable() or not (data := from_base64(parts[3])).startswith(_ED25519):
        raise BadNote("is not an Ed25519 key of the form NAME+ID+KEY")
    return parts[1], data[1:]


def open_note(note: str, keys: Sequence[PublicKey]) -> tuple[str, PublicKey]:
    """The note's text, and the key that signed it. Others' signatures, such as a witness's, are passed over."""
    text, blank_line, rest = note.rpartition("\n\n")
    lines = [_SIGNATURE.fullmatch(line) for line in rest.removesuffix("\n").split("\n")]
    if not (blank_line and rest.endswith("\n") and all(lines)):
        raise BadNote("is not a signed note")
    signatures = [(line[1], from_base64(line[2])) for line in lines if line]
    for name, signature in signatures:
        for key in keys:
            if (key.name, key.id) == (name, signature[:4]):
                try:
                    Ed25519PublicKey.from_public_bytes(key.raw).verify(signature[4:], f"{text}\n".encode())
                except InvalidSignature:
                    raise BadNote("has been changed since it was signed") from None
                return f"{text}\n", key
    name, signature = signatures[0]
    raise UnknownSigner(f"is signed by {name[:80]!a}, key {signature[:4].hex()}, which is not among the trusted keys")


@dataclass(frozen=True)
class Head:
    """A tree head whose signature is known to be good."""

    size: int
    root: bytes
    key: PublicKey
    note: str

    @classmethod
    def sign(cls, size: int, root: bytes, signer: SigningKey) -> "Head":
        return cls(size, root, signer.public, signer.sign(f"{signer.name}\n{size}\n{to_base64(root)}\n"))

    @classmethod
    def open(cls, note: str, keys: Sequence[PublicKey]) -> "Head":
        text, key = open_note(note, keys)
        parts = _HEAD.fullmatch(text)
        if not parts or parts[1] != key.name:
            raise BadNote("is signed, but is not a tree head of this log")
        return cls(int(parts[2]), from_base64(parts[3]), key, note)
