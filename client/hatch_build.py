"""Adds the files that the client shares with Merehaven, so that the gate and the guard each have one source."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_DOMAIN = (
    "__init__",
    "agent_settings",
    "content",
    "displays",
    "errors",
    "files",
    "gate_format",
    "mappings",
    "masking",
    "messages",
    "personal_patterns",
    "proposals",
    "reasking",
    "reports",
    "steps",
    "threads",
    "tool_replies",
    "values",
    "words",
)
_RUNNER = (
    "__init__",
    "graphs/__init__",
    "graphs/tool_calls",
    "graphs/tool_schemas",
    "guard/*",
    "loop",
    "start",
    "stopping",
)
_SHARED = ("gate/*", *(f"domain/{name}" for name in _DOMAIN), *(f"runner/{name}" for name in _RUNNER))


class SharedFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # The links serve.
        root = Path(self.root)
        is_source_archive = (root / "PKG-INFO").exists()
        source = root / "merehaven_client" if is_source_archive else root.parent / "reviews"
        for pattern in _SHARED:
            files = sorted(source.glob(f"{pattern}.py"))
            if not files:
                raise FileNotFoundError(f"{source} has no {pattern}.py. Build the client inside Merehaven's folder.")
            for file in files:
                build_data["force_include"][str(file)] = f"merehaven_client/{file.relative_to(source).as_posix()}"
