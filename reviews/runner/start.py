"""Where a runner begins. The worker runs this file by its path, with a socket as its standard input.

It first writes one line to that socket: empty, or why this interpreter cannot be a runner. So that an old Python can
say so too, this file uses no recent syntax.
"""

import importlib.metadata
import importlib.util
import os
import re
import socket
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
SUPPORTED = {"langgraph": ("1.2.21", "1.4"), "langgraph-checkpoint": ("4.3.0", "5"), "langchain-core": ("1.4.7", "2")}
"""The oldest release of each package that is tested, and the first that is too new. The guard uses private parts."""

_OUR_NAME = "_merehaven"
"""What our package is called here, since the project may have a `reviews` of its own."""


def _numbers(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in re.findall(r"\d+", version)[:3])


def why_unfit() -> str:
    if sys.version_info < OLDEST_PYTHON:
        found = ".".join(map(str, sys.version_info[:2]))
        return f"it is Python {found}, and a runner needs Python 3.11 or later."
    for package, (oldest, too_new) in SUPPORTED.items():
        wanted = f"{package}>={oldest},<{too_new}"
        try:
            found = importlib.metadata.version(package)
        except importlib.metadata.PackageNotFoundError:
            return f"it has no {package}. Install “{wanted}” there."
        if not _numbers(oldest) <= _numbers(found) < _numbers(too_new):
            return f"it has {package} {found}, which Merehaven does not support. Install “{wanted}” there."
    return ""


def _import_our_package() -> None:
    spec = importlib.util.spec_from_file_location(_OUR_NAME, Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec
    assert spec.loader
    sys.modules[_OUR_NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[_OUR_NAME])


def main() -> None:
    pipe = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A graph that reads its input gets nothing, at once.
    # Python has put this file's folder first, where our modules would hide the project's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    cause = why_unfit()
    if not cause:
        try:
            _import_our_package()
            process = importlib.import_module(f"{_OUR_NAME}.runner.process")
        except Exception as error:
            cause = f"its packages do not work together ({type(error).__name__}: {error})."
    pipe.sendall(" ".join(cause.split()).encode() + b"\n")
    if not cause:
        process.serve(pipe)


if __name__ == "__main__":
    main()
