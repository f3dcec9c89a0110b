"""Whether the log verifies: by its own self-check, and offline from an audit pack."""

import re
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from .record import Record
from .site import Site

UNVERIFIED = "The log verifies, and holds every decision"

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def keep_head(site: Site) -> Path:
    """Save a tree head before PostgreSQL is killed. The log must still follow from it afterwards."""
    file = site.stack.folder / "head.txt"
    file.write_text(site.stack.request("/api/v1/tree-head/", headers=site.headers("auditor1")).json()["note"])
    return file


def audit(site: Site, record: Record, head: Path) -> Iterator[str]:
    stack = site.stack
    pack = stack.folder / "pack.zip"
    key = stack.folder / "key.txt"
    request = urllib.request.Request(f"{stack.url}/api/v1/audit-pack/?everything=true", None, site.headers("auditor1"))
    with _DIRECT.open(request, timeout=180) as reply:
        pack.write_bytes(reply.read())
    key.write_text(stack.command("key") + "\n")
    verified = stack.run("verify", pack, "--key", key, "--head", head)
    for name, result in (("log check", stack.run("log", "check", "--head", head)), ("verify", verified)):
        if result.returncode:
            yield f"“merehaven {name}” failed: {(result.stdout + result.stderr)[-400:]}"
    listed = set(re.findall(r"^verified +(\S+)", verified.stdout, re.MULTILINE))
    for job in record.jobs:
        for decision in job.decisions:
            if decision.receipt not in listed:
                yield f"The pack lacks receipt {decision.receipt}, of decision {decision.id}."
