"""The verifier. It trusts the keys that it is given and nothing else, and reads a pack a line at a time."""

import hashlib
import json
import re
from binascii import a2b_base64
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...core.receipt_format import VERSION, Status, commitment, receipt_hash
from ...domain.errors import Invalid
from . import pack_layout
from .notes import BadNote, Head, PublicKey, UnknownSigner, open_note
from .proofs import is_consistent, is_included
from .verifier_input import Pack, Unreadable

_ABSENT_AT_ONCE = 100_000
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_LINE_START = re.compile(rb'\{"leaf": ?(\d{1,18}), ?"id": ?"([0-9a-f-]{36})"')
_INDEX_LINE = re.compile(rb"(\d{1,18}) ([0-9a-f-]{36}|unknown)\s*")


@dataclass(frozen=True)
class ReceiptVerdict:
    """What the verifier found of one receipt."""

    status: Status
    id: str
    leaf: int | None
    kind: str = ""
    cause: str = ""


@dataclass(frozen=True)
class Fault:
    """Something wrong with a pack, other than in a receipt."""

    text: str


class Verifier:
    def __init__(self, pack: Pack, keys: Sequence[PublicKey]) -> None:
        self._pack = pack
        self._keys = keys
        self.head = self._open_head()
        self._seen = bytearray(self.head.size // 8 + 1)
        self._named_files: set[str] = set()

    def _open_head(self) -> Head:
        try:
            return Head.open(self._pack.text(pack_layout.HEAD), self._keys)
        except UnknownSigner as fault:
            raise Invalid(f"Wrong key, or a forged pack: its {pack_layout.HEAD} {fault}.") from None
        except BadNote as fault:
            raise Invalid(f"The pack’s {pack_layout.HEAD} {fault}, so nothing in it can be verified.") from None
        except Unreadable:
            raise Invalid(
                f"The pack’s {pack_layout.HEAD} is missing or damaged, so nothing in it can be verified."
            ) from None

    def files(self) -> Iterator[Fault]:
        """Check every file against the signed manifest, and the attachments against the receipts read so far."""
        try:
            listed = self._manifest()
        except (BadNote, Unreadable) as fault:
            yield Fault(f"{pack_layout.MANIFEST} {str(fault) or 'is damaged'}.")
            return
        present = Counter(self._pack.names)
        for name, count in present.items():
            if name not in listed and name != pack_layout.MANIFEST:
                yield Fault(f"{name[:200]!a} has been added.")
            elif count > 1:
                yield Fault(f"{name} is in the pack {count} times.")
        for name, digest in listed.items():
            if name not in present:
                yield Fault(f"{name} has been removed.")
            elif self._digest(name) != digest:
                yield Fault(f"{name} has been changed.")
        attached = {digest for name, digest in listed.items() if name.startswith(pack_layout.ATTACHMENTS + digest)}
        for digest in sorted(self._named_files - attached):
            yield Fault(f"The attachment {digest[:64]!a} is missing, or is not the one that its receipt commits to.")

    def _manifest(self) -> dict[str, str]:
        note = self._pack.text(pack_layout.MANIFEST)
        text, _ = open_note(note, [self.head.key])
        title, *lines = text.splitlines()
        if title != pack_layout.TITLE:
            raise BadNote("is not the manifest of a pack that this version can read")
        # A note may carry other people's signatures, but here nothing at all may be added.
        if (
            note[len(text) :].count("\n") != 2
            or self._digest(pack_layout.MANIFEST) != hashlib.sha256(note.encode()).hexdigest()
        ):
            raise BadNote("has been added to")
        return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}

    def _digest(self, name: str) -> str | None:
        digest = hashlib.sha256()
        try:
            for block in self._pack.blocks(name):
                digest.update(block)
        except Unreadable:
            return None
        return digest.hexdigest()

    def follows(self, earlier: Head) -> Iterator[Fault]:
        """Check that the pack's log begins with all that an earlier head vouched for."""
        head = self.head
        proof = None
        if earlier.size > head.size:
            yield Fault(
                f"The given head vouches for {earlier.size:,} receipts, and the pack’s for only {head.size:,}. "
                "Either the pack is the older of the two, or the log has been cut short."
            )
            return
        for line in self._pack.lines(pack_layout.CONSISTENCY):
            with suppress(*_MALFORMED):
                if (entry := json.loads(line))["size"] == earlier.size:
                    proof = [a2b_base64(text) for text in entry["proof"]]
        if proof is None and 0 < earlier.size < head.size:
            yield Fault(f"The pack has no proof from the given head. Export it again with since={earlier.size}.")
        elif not is_consistent(earlier.size, earlier.root, proof or [], size=head.size, root=head.root):
            yield Fault(f"The log has been rewritten: its first {earlier.size:,} receipts are not the given head’s.")

    def receipts(self) -> Iterator[ReceiptVerdict]:
        absent: dict[str, ReceiptVerdict] = {}
        for name in (pack_layout.RECEIPTS, pack_layout.ERASURES):
            for number, line in enumerate(self._pack.lines(name), 1):
                verdict, details = self._judge(line, f"{name}:{number}")
                if verdict.status is Status.VERIFIED:
                    self._named_files |= pack_layout.files_named_in(details.encode())
                if not self._is_first(verdict.leaf) or verdict.id in absent:
                    yield replace(verdict, status=Status.ALTERED, cause="it is in the pack twice, or at another’s leaf")
                elif verdict.status is Status.ERASED:
                    absent[verdict.id] = verdict
                else:
                    yield verdict
                if len(absent) >= _ABSENT_AT_ONCE:
                    yield from self._explain_absent(absent)
        yield from self._explain_absent(absent)
        for line in self._pack.lines(pack_layout.INDEX):
            if (entry := _INDEX_LINE.fullmatch(line)) and self._is_first(leaf := int(entry[1])):
                yield ReceiptVerdict(
                    Status.MISSING, entry[2].decode(), leaf, cause="it was sealed, but is not in the pack"
                )

    def _is_first(self, leaf: int | None) -> bool:
        """Note that this leaf has been met, and say whether it is new. One bit each keeps a million in 125 kB."""
        if leaf is None or not 0 <= leaf < self.head.size:
            return True
        before = self._seen[leaf >> 3]
        self._seen[leaf >> 3] |= 1 << (leaf & 7)
        return before != self._seen[leaf >> 3]

    def _explain_absent(self, absent: dict[str, ReceiptVerdict]) -> Iterator[ReceiptVerdict]:
        """Judge receipts that have no details: erased if a verified erasure receipt names them, or else missing."""
        for line in self._pack.lines(pack_layout.ERASURES) if absent else ():
            erasure, details = self._judge(line, "")
            if erasure.status is Status.VERIFIED and erasure.kind == "erasure":
                with suppress(*_MALFORMED):
                    for named in json.loads(details)["receipts"]:
                        if named in absent:
                            yield replace(absent.pop(named), cause=f"by receipt {erasure.id}")
        cause = "its details are gone, and no verified erasure receipt names it"
        yield from (replace(verdict, status=Status.MISSING, cause=cause) for verdict in absent.values())
        absent.clear()

    def _judge(self, line: bytes, place: str) -> tuple[ReceiptVerdict, str]:
        """A line's verdict and its details. Here "erased" means only that there are no details."""
        try:
            entry = json.loads(line)
            return self._check(entry), entry["details"]
        except _MALFORMED:
            start = _LINE_START.match(line)
            known_as = start[2].decode() if start else place
            leaf = int(start[1]) if start else None
            return ReceiptVerdict(Status.ALTERED, known_as, leaf, cause="it cannot be read"), ""

    def _check(self, entry: dict[str, Any]) -> ReceiptVerdict:
        claimed = entry["id"]
        leaf = entry["leaf"]
        raw = entry["receipt"].encode()
        if not (isinstance(claimed, str) and (leaf is None or type(leaf) is int)):
            raise TypeError
        if leaf is None:
            return ReceiptVerdict(Status.MISSING, claimed, None, cause="it is not in the log")
        proof = [a2b_base64(text) for text in entry["proof"]]
        if not is_included(receipt_hash(raw), leaf, proof, size=self.head.size, root=self.head.root):
            return ReceiptVerdict(
                Status.ALTERED, claimed, leaf, cause="it is not what the tree head vouches for at its leaf"
            )
        body = json.loads(raw)
        kind = str(body["kind"])
        if (body["v"], body["id"]) != (VERSION, claimed):
            return ReceiptVerdict(Status.ALTERED, claimed, leaf, kind, "its id or version is not the one in its bytes")
        if entry["details"] is None:
            return ReceiptVerdict(Status.ERASED, claimed, leaf, kind)
        if commitment(bytes.fromhex(entry["salt"]), entry["details"].encode()) != body["commitment"]:
            return ReceiptVerdict(Status.ALTERED, claimed, leaf, kind, "its details are not those that it commits to")
        return ReceiptVerdict(Status.VERIFIED, claimed, leaf, kind)

    def log_faults(self) -> int:
        """How many faults the exporter's own latest self-check had found, anywhere in the log."""
        with suppress(Unreadable, *_MALFORMED):
            return int(json.loads(self._pack.text(pack_layout.ABOUT))["self_check"]["faults"])
        return 0
