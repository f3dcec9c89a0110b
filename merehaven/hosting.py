"""What a home last hosted, so that `evaluate` can load the same graphs without being told."""

import json
import os
from contextlib import suppress

from .home import Home

_NAMES = ("MEREHAVEN_DEMO", "MEREHAVEN_CONFIG", "MEREHAVEN_PYTHON")
_FILE = "hosting.json"


def remember(home: Home) -> None:
    home.create()  # With both keys in the environment, nothing else has needed it yet.
    with home.explaining():
        (home.path / _FILE).write_text(json.dumps({name: os.environ.get(name, "") for name in _NAMES}))


def recall(home: Home) -> None:
    """Put what the home last hosted into the environment, unless that is set or the file cannot be read."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        known = json.loads((home.path / _FILE).read_text())
        for name in _NAMES:
            os.environ[name] = os.environ.get(name) or known.get(name, "")
