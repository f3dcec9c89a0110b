"""The folder that an adopter would have: the agents, the client, and a `langgraph.json` for each place."""

import json
from pathlib import Path

from .kinds import DIALECTS, Way

ROOT = Path(__file__).resolve().parents[3]
AGENTS = f"{__package__}.agents"
_MAPPING = {
    "when": "invoice",
    "title": "question",
    "action": "pay",
    "args": ["invoice.reference", "invoice.amount"],
    "answers": {
        "approve": {"pay": True, "amount": "$args.amount"},
        "edit": {"pay": True, "amount": "$args.amount"},
        "reject": {"pay": False},
    },
}


def lay_out(folder: Path) -> None:
    """`folder` goes on the path in place of the checkout, which would hide the release that is upgraded from."""
    (folder / "benchmarks").symlink_to(ROOT / "benchmarks")
    (folder / "merehaven_client").symlink_to(ROOT / "client/merehaven_client")
    for way in (Way.HOSTED, Way.REMOTE):
        _write(folder / way, {f"{way}_{dialect}": f"{AGENTS}.graphs:{dialect}" for dialect in DIALECTS[way]})
    _write(folder / "unguarded", {"hosted_unguarded": f"{AGENTS}.unguarded:inbox"})
    settings = {"agents": {"hosted_mapped": {"answer_mappings": [_MAPPING]}}}
    (folder / Way.HOSTED / "merehaven.json").write_text(json.dumps(settings))


def _write(project: Path, graphs: dict[str, str]) -> None:
    project.mkdir()
    (project / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
