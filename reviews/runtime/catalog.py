"""Which graphs this installation hosts: those in its `langgraph.json`, and those that an app adds."""

import os
import sys
from functools import cache
from pathlib import Path

from django.conf import settings

from ..domain.errors import Invalid
from .configfiles import GraphSource, read_graph_config

# An agent's environment must not repoint our own broker, or loosen how checkpoints are read.
_OURS = ("CELERY_", "DJANGO_SETTINGS_MODULE", "LANGGRAPH_STRICT_MSGPACK")

_added: dict[str, GraphSource] = {}


def _is_theirs(name: str) -> bool:
    # Our Celery app is told its broker under other names, and ignores this one.
    return name == "CELERY_BROKER_URL" or not name.startswith(_OURS)


def add(source: GraphSource) -> None:
    _added[source.name] = source


def sources() -> dict[str, GraphSource]:
    configured = _configured(settings.MEREHAVEN_CONFIG) if settings.MEREHAVEN_CONFIG else {}
    if clash := configured.keys() & _added.keys():
        raise Invalid(f"{settings.MEREHAVEN_CONFIG}: “{min(clash)}” is a sandbox agent’s name. Rename your graph.")
    return _added | configured


@cache
def _configured(path: str) -> dict[str, GraphSource]:
    """Read the file, and give this process the environment and import path that its graphs expect."""
    config = read_graph_config(Path(path))
    os.environ.update({name: value for name, value in config.env.items() if _is_theirs(name)})
    sys.path[:0] = [str(folder) for folder in config.import_folders if str(folder) not in sys.path]
    return {source.name: source for source in config.graphs}
