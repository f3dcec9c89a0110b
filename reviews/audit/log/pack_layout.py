"""The files of an audit pack. Packs outlive releases, so version 1 is fixed: see docs/how-to/auditor/auditing.md."""

import json

TITLE = "merehaven audit pack v1"
"""The manifest's first line. No log has this origin, so a manifest can never pass for a tree head."""

MANIFEST = "manifest.txt"
HEAD = "tree.head"
ABOUT = "pack.json"
INDEX = "index.txt"
RECEIPTS = "receipts.jsonl"
ERASURES = "erasures.jsonl"
CONSISTENCY = "consistency.jsonl"
ATTACHMENTS = "attachments/"
"""The folder of the files that the pack's receipts name. Each is called by its SHA-256, and perhaps an extension."""


def files_named_in(details: bytes) -> set[str]:
    """The digests of the kept files that a receipt's details commit to: a decision's evidence, or a comment's."""
    if b'"attachments":[{' not in details:  # Most have none.
        return set()
    try:
        content = json.loads(details)
        files = [*content.get("attachments", ()), *(content.get("shown") or {}).get("attachments", ())]
        return {str(file["digest"]) for file in files if not file["fault"]}
    except (ValueError, LookupError, TypeError, AttributeError):  # Damage to the details is reported elsewhere.
        return set()
