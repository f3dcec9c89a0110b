"""Whether the log verifies: by its own self-check, and offline from an audit pack."""

import re
import urllib.request
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..stack import Api

UNVERIFIED = "The log verifies, and holds every decision"

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def keep_head(auditor: Api) -> Path:
    """Save a tree head before PostgreSQL is killed. The log must still follow from it afterwards."""
    file = auditor.stack.folder / "head.txt"
    file.write_text(auditor.get("tree-head/").json()["note"])
    return file


def audit(auditor: Api, receipts: Iterable[str], head: Path) -> Iterator[str]:
    """`receipts` are those of the decisions that were acknowledged."""
    stack = auditor.stack
    pack = stack.folder / "pack.zip"
    key = stack.folder / "key.txt"
    headers = {"Authorization": f"Bearer {auditor.token}"}
    request = urllib.request.Request(f"{stack.url}/api/v1/audit-pack/?everything=true", None, headers)
    with _DIRECT.open(request, timeout=180) as reply:
        pack.write_bytes(reply.read())
    key.write_text(stack.command("key") + "\n")
    verified = stack.run("verify", pack, "--key", key, "--head", head)
    for name, result in (("log check", stack.run("log", "check", "--head", head)), ("verify", verified)):
        if result.returncode:
            yield f"“merehaven {name}” failed: {(result.stdout + result.stderr)[-400:]}"
    listed = set(re.findall(r"^verified +(\S+)", verified.stdout, re.MULTILINE))
    for receipt in receipts:
        if receipt not in listed:
            yield f"The pack lacks receipt {receipt}, of an acknowledged decision."
