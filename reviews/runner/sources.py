"""What a runner is told about each of its project's graphs."""

from dataclasses import dataclass, field
from pathlib import Path

from ..domain.agent_settings import AgentSettings
from ..domain.values import JsonObject
from ..domain.versions import FIRST_VERSION, graph_key


@dataclass(frozen=True)
class Storage:
    """The `store` and `checkpointer` of a `langgraph.json`, as far as they concern its runners."""

    store_path: str = ""
    """A store of the project's own, in place of ours."""
    store_index: JsonObject | None = None
    store_ttl: JsonObject | None = None
    allowed_types: tuple[tuple[str, ...], ...] = ()
    """Classes that may be read from a checkpoint besides the project's own, as (module, name)."""
    allows_any_type: bool = False
    allows_pickle: bool = False


@dataclass(frozen=True)
class GraphSource:
    """Where to find a graph: `target` is `./file.py:name` or `package.module:name`."""

    name: str
    target: str
    description: str = ""
    folder: Path = field(default_factory=Path)
    settings: AgentSettings = field(default_factory=AgentSettings, compare=False)
    own_folders: tuple[Path, ...] = field(default=(), compare=False)
    """Where the project's own code lies."""
    storage: Storage = field(default_factory=Storage, compare=False)
    version: str = FIRST_VERSION

    @property
    def key(self) -> str:
        return graph_key(self.name, self.version)
