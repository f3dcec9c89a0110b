"""`merehaven verify`: check an audit pack with no database, settings, home or network."""

import io
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviews.audit.log.verifier_input import open_pack, read_head, read_keys
from reviews.audit.log.verify import ReceiptVerdict, Verifier
from reviews.core.receipt_format import Status

from .arguments import Parser

_PROGRESS_EVERY = 10_000


def run(arguments: Sequence[str]) -> int:
    """Check a pack, and return the exit code."""
    parser = Parser("verify", "Check an audit pack. Exits with 1 if anything in it is altered, missing or added.")
    parser.add_argument("pack", type=Path, metavar="PACK", help="the zip file, or the folder that it was unpacked into")
    parser.add_argument("--key", type=Path, metavar="FILE", required=True, help="what “merehaven key” printed")
    parser.add_argument("--head", type=Path, metavar="FILE", help="an earlier tree head, or an earlier pack")
    parser.add_argument("--quiet", action="store_true", help="list only the receipts that fail")
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    keys = read_keys(options.key)
    earlier = read_head(options.head, keys) if options.head else None
    with open_pack(options.pack) as pack:
        verifier = Verifier(pack, keys)
        head = verifier.head
        print(f"Tree head of {head.size:,} receipts, signed by {head.key.label}.")
        counts = _list_receipts(verifier, quiet=options.quiet)
        faults = [*verifier.files(), *(verifier.follows(earlier) if earlier else ())]
        for fault in faults:
            print(f"fault     {fault.text}")
        if known := verifier.log_faults():
            print(f"Warning: the log had failed its own self-check before this export. Faults: {known:,}.")
    print(f"Receipts: {', '.join(f'{counts[status]:,} {status}' for status in Status)}.")
    if faults or counts[Status.ALTERED] or counts[Status.MISSING]:
        print(f"FAILED: {faults[0].text if faults else 'The log’s receipts were altered or lost before the export.'}")
        return 1
    if counts.total() == head.size:
        print("The pack holds the whole log.")
    if earlier:
        print(f"The log still begins with the {earlier.size:,} receipts of the earlier head.")
    print("OK: every file is as it was exported, and every receipt as it was sealed.")
    return 0


def _list_receipts(verifier: Verifier, *, quiet: bool) -> Counter[Status]:
    counts: Counter[Status] = Counter()
    shows_progress = sys.stderr.isatty() and (quiet or not sys.stdout.isatty())
    for number, verdict in enumerate(verifier.receipts(), 1):
        counts[verdict.status] += 1
        if not quiet or verdict.status in (Status.ALTERED, Status.MISSING):
            print(_line(verdict))
        if shows_progress and number % _PROGRESS_EVERY == 0:
            print(f"{number:,} receipts…", end="\r", file=sys.stderr, flush=True)
    return counts


def _line(verdict: ReceiptVerdict) -> str:
    place = "no leaf" if verdict.leaf is None else f"leaf {verdict.leaf}"
    line = f"{verdict.status:<10}{verdict.id[:60]}  {place}  {verdict.kind}".rstrip()
    # An altered pack's text must not be able to draw on the terminal.
    return ascii(line)[1:-1] + (f": {verdict.cause}" if verdict.cause else "")
