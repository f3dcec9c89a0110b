"""The bytes of a receipt. Stored receipts are never rewritten, so version 1 is fixed: docs/reference/receipts.md."""

import hashlib
import hmac
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from uuid import UUID

from ..domain.values import canonical

VERSION = 1


class Status(StrEnum):
    """What checking a receipt can find."""

    VERIFIED = "verified"
    ERASED = "erased"
    ALTERED = "altered"
    MISSING = "missing"


@dataclass(frozen=True, kw_only=True)
class Body:
    id: UUID
    kind: str
    at: datetime
    actor_type: str
    actor: UUID | None
    agent: UUID | None
    thread: UUID | None
    review: UUID | None
    policy: int | None
    parent: str | None
    result: str = ""
    commitment: str

    def encode(self) -> bytes:
        return canonical(
            {
                "v": VERSION,
                "id": str(self.id),
                "kind": self.kind,
                "at": self.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
                "actor": {"type": self.actor_type, "id": id_text(self.actor)},
                "agent": id_text(self.agent),
                "thread": id_text(self.thread),
                "review": id_text(self.review),
                "policy": self.policy,
                "parent": self.parent,
                "result": self.result or None,
                "commitment": self.commitment,
            }
        )


def id_text(identifier: UUID | None) -> str | None:
    return None if identifier is None else str(identifier)


def commitment(salt: bytes, content: bytes) -> str:
    return hmac.new(salt, content, hashlib.sha256).hexdigest()


def receipt_hash(body: bytes) -> bytes:
    """A receipt's RFC 6962 leaf hash, by which its children also name it."""
    return hashlib.sha256(b"\x00" + body).digest()
