"""Reading `langgraph.json`, and the `merehaven.json` and `.env` beside it."""

import io
import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from ..core.textfiles import read_text
from ..domain.agent_settings import AgentSettings
from ..domain.errors import Invalid
from ..domain.values import Json, JsonObject, as_text, parse_json, storable
from ..domain.versions import FIRST_VERSION
from ..runner.sources import GraphSource
from .project_file import FILE_NAME, ProjectFile, check_project_file
from .storage_settings import StorageSettings

SANDBOX = "sandbox"
"""The name of the project of the graphs that an app adds."""

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


_READ = {"$schema", "graphs", "dependencies", "env", "store", "checkpointer", "encryption"}


@dataclass(frozen=True)
class Project:
    """One `langgraph.json`, with the files beside it."""

    name: str
    folder: Path
    graphs: tuple[GraphSource, ...]
    import_folders: tuple[Path, ...] = ()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    env_file: Path | None = None
    python: str = ""
    """The path of its interpreter, if it names one."""
    checkpoint_expiry: JsonObject | None = None
    unused_keys: tuple[str, ...] = ()
    version: str = FIRST_VERSION


def read_env(path: Path) -> dict[str, str]:
    text = read_text(path)
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or "\0" in binding.original.string:
            statement = binding.original.string
            line = binding.original.line + statement[: len(statement) - len(statement.lstrip())].count("\n")
            raise Invalid(f"{path}, line {line}: expected NAME=value, with any quotes closed.")
    return {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value is not None}


def read_projects(paths: Sequence[str], python: str) -> list[Project]:
    """Read the files, and give each project an interpreter and a name of its own."""
    usual = interpreter_path(python, Path.cwd()) if python else sys.executable
    found: list[Project] = []
    owners: dict[str, str] = {}
    for path in dict.fromkeys(paths):
        project = read_project(Path(path))
        for source in project.graphs:
            if owners.setdefault(source.key, path) != path:
                advice = f'Rename one or, if they are two versions of it, give each its own "version" in {FILE_NAME}.'
                raise Invalid(f"{owners[source.key]} and {path} both have a graph “{source.name}”. {advice}")
        is_taken = project.name in (SANDBOX, *(other.name for other in found))
        name = f"{project.name[:190]} ({len(found) + 1})" if is_taken else project.name
        found.append(replace(project, name=name, python=project.python or usual))
    return found


def read_project(path: Path) -> Project:
    path = path / "langgraph.json" if path.is_dir() else path
    document = _read_json(path)
    if not isinstance(document, dict) or not isinstance(document.get("graphs"), dict) or not document["graphs"]:
        raise Invalid(f'{path} needs "graphs", such as {{"graphs": {{"agent": "./agent.py:graph"}}}}.')
    folder = path.absolute().parent
    sources = [_source(name, entry, path, folder) for name, entry in document["graphs"].items()]
    ours = _read_project_file(path.with_name(FILE_NAME), [source.name for source in sources])
    stored = StorageSettings.read(document, path)
    own_folders = _own_folders(document.get("dependencies"), folder)
    storage = stored.for_runners()
    sources = [replace(source, own_folders=own_folders, storage=storage, version=ours.version) for source in sources]
    return Project(
        name=_name_of(path),
        folder=folder,
        graphs=tuple(replace(source, settings=ours.agents.get(source.name, AgentSettings())) for source in sources),
        import_folders=_import_folders(own_folders),
        python=interpreter_path(ours.python, folder) if ours.python.strip() else "",
        version=ours.version,
        checkpoint_expiry=stored.checkpoint_expiry,
        unused_keys=(*(key for key in document if key not in _READ), *stored.unused()),
        env=_env(document.get("env"), path, folder),
        env_file=folder / _portable(document["env"]) if isinstance(document.get("env"), str) else None,
    )


def _name_of(path: Path) -> str:
    """A project is named after its folder and, if that is not `langgraph.json`, its file."""
    folder = path.absolute().parent.resolve().name
    return storable(folder if path.name == "langgraph.json" else f"{folder}/{path.stem}")[:200] or "project"


def interpreter_path(given: str, folder: Path) -> str:
    """The full path of an interpreter given by its path, its virtualenv or its name. Links are kept, as venvs need."""
    given = _portable(given)
    path = Path(os.path.normpath(folder / os.path.expanduser(given)))  # noqa: PTH111, it leaves an unknown user as is.
    if path.is_dir():
        return str(path / "bin/python")
    return str(path) if path.exists() or "/" in given else shutil.which(given) or given


def _read_json(path: Path) -> Json:
    try:
        return parse_json(_without_comments(read_text(path)))
    except ValueError as error:
        raise Invalid(f"{path} is not valid JSON: {error}.") from None


def _read_project_file(path: Path, graphs: list[str]) -> ProjectFile:
    return check_project_file(_read_json(path), path=path, graphs=graphs) if path.exists() else ProjectFile()


def _without_comments(text: str) -> str:
    """Blank out comments and trailing commas, keeping line numbers."""
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return _TRAILING_COMMA.sub(lambda found: found[1] or " ", text)


def _source(name: str, entry: Json, path: Path, folder: Path) -> GraphSource:
    entry = entry if isinstance(entry, dict) else {"path": entry}
    name = name.strip()
    if not name or len(name) > 200 or not name.isprintable():
        raise Invalid(f"{path}: a graph’s name must be 1 to 200 printable characters, unlike {name[:40]!r}.")
    if not isinstance(entry.get("path"), str) or not entry["path"].strip():
        raise Invalid(f"{path}: graph “{name}” needs a path, such as ./agent.py:graph.")
    return GraphSource(name, _portable(entry["path"]), storable(as_text(entry.get("description") or "")), folder)


def _portable(path: str) -> str:
    return path.strip().replace("\\", "/")


def _own_folders(dependencies: Json, folder: Path) -> tuple[Path, ...]:
    """The folders of the local dependencies. Any others name packages, which its interpreter must have."""
    entries = dependencies if isinstance(dependencies, list) else []
    local = [folder / _portable(entry) for entry in entries if isinstance(entry, str) and entry.startswith((".", "/"))]
    return tuple(place.resolve() for root in [*local, folder] for place in (root, root / "src") if place.is_dir())


def _import_folders(own_folders: tuple[Path, ...]) -> tuple[Path, ...]:
    found = list(own_folders)
    # A dependency may be a package itself, rather than the folder that holds one.
    found += [place.parent for place in found if (place / "__init__.py").is_file() and place.name != "src"]
    return tuple(dict.fromkeys(found))


def _env(env: Json, path: Path, folder: Path) -> dict[str, str]:
    if isinstance(env, dict):
        pairs = {name: as_text(value) for name, value in env.items() if value is not None}
        if any(not name or "=" in name or storable(name + value) != name + value for name, value in pairs.items()):
            raise Invalid(f'{path}: "env" holds a name or a value that no environment can.')
        return pairs
    if isinstance(env, str) and env.strip():
        file = folder / _portable(env)
        # Templates name a `.env` that a fresh clone lacks, and `langgraph dev` starts without it.
        return {} if file.name == ".env" and not file.exists() else read_env(file)
    if env:
        raise Invalid(f'{path}: "env" must be the path of a file, or an object of names and values.')
    return {}
