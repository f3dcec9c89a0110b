"""Tree heads kept outside the database. Only they can show that the log's end has been cut off."""

import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from ...models import CopiedHead
from .notes import BadNote, Head, Keyring
from .proofs import is_consistent
from .tree import LogDamaged, consistency_proofs

LATEST = "latest.head"


def folders() -> list[Path]:
    """The folders that heads are copied to: the home's own, and any that the setting names."""
    named = settings.MEREHAVEN_HEADS_FOLDER
    return [settings.MEREHAVEN_HOME.path / "heads", *([Path(named).expanduser()] if named else [])]


def note_copied(head: Head) -> None:
    CopiedHead.objects.bulk_create([CopiedHead(size=head.size)], ignore_conflicts=True)


def copy_head(head: Head, *, now: datetime) -> list[str]:
    """Keep a committed head as the latest, and as the day's if it is the first. Returns what went wrong."""
    faults = []
    for folder in folders():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not (daily := folder / f"{now.astimezone(UTC):%Y-%m-%d}.head").exists():
                note_copied(head)
                _replace(daily, head)
            if _size_in(folder / LATEST) < head.size:
                _replace(folder / LATEST, head)
        except OSError as error:
            faults.append(f"Tree heads cannot be copied to {folder}: {(error.strerror or str(error)).lower()}.")
    return faults


def _size_in(file: Path) -> int:
    try:
        return int(file.read_bytes().split(b"\n")[1])
    except (FileNotFoundError, IndexError, ValueError):
        return -1


def _replace(file: Path, head: Head) -> None:
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as scratch:
        with (draft := Path(scratch, file.name)).open("wb") as out:
            out.write(head.note.encode())
            out.flush()
            os.fsync(out.fileno())
        draft.replace(file)


def read_copies(pattern: str) -> dict[Path, str]:
    """Read the copied heads. Do so before reading the database's head, which is then at least as new as any."""
    notes: dict[Path, str] = {}
    for folder in folders():
        try:
            notes |= {file: file.read_text("utf-8", "replace") for file in sorted(folder.glob(pattern))}
        except OSError:  # `copy_head` reports a folder that cannot be used, and sealing goes on without it.
            continue
    return notes


def require_follows(head: Head | None, file: Path, note: str, keys: Keyring) -> None:
    """Raise LogDamaged unless the log, as of `head`, begins with all that the copied head vouches for."""
    try:
        copy = Head.open(note, keys.public)
    except BadNote as fault:
        raise LogDamaged(f"The tree head in {file} {fault}.") from None
    if head is None or head.size < copy.size:
        raise LogDamaged(
            f"The log has been cut short or rolled back: {file} vouches for {copy.size:,} receipts. "
            "If you restored a backup on purpose, move the heads that are newer than it out of that folder."
        )
    proof = consistency_proofs([copy.size], head.size)[copy.size]
    if not is_consistent(copy.size, copy.root, proof, size=head.size, root=head.root):
        raise LogDamaged(f"The log has been rewritten: its first {copy.size:,} receipts are not those in {file}.")
