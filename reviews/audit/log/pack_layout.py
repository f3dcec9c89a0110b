"""The files of an audit pack. Packs outlive releases, so version 1 is fixed: see docs/how-to/auditor/auditing.md."""

TITLE = "merehaven audit pack v1"
"""The manifest's first line. No log has this origin, so a manifest can never pass for a tree head."""

MANIFEST = "manifest.txt"
HEAD = "tree.head"
ABOUT = "pack.json"
INDEX = "index.txt"
RECEIPTS = "receipts.jsonl"
ERASURES = "erasures.jsonl"
CONSISTENCY = "consistency.jsonl"
