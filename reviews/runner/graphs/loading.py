"""Loading a compiled graph from its path in `langgraph.json`, whichever way its author exposed it."""

import asyncio
import hashlib
import importlib
import importlib.util
import inspect
import sys
import threading
import traceback
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from langchain_core.runnables import RunnableConfig
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.base import BaseStore

from ...domain.errors import Invalid, describe_error
from ...domain.words import listed
from ..messages import Opening
from ..sources import GraphSource

Graph: TypeAlias = Pregel[Any, Any, Any, Any]

_importing = threading.RLock()
_loaded: dict[GraphSource, object] = {}


class BrokenGraph(Invalid):
    def __init__(self, source: GraphSource, problem: str | BaseException) -> None:
        problem = problem if isinstance(problem, str) else _locate(problem, source.folder)
        super().__init__(f"Graph “{source.name}” ({source.target}) cannot be loaded: {problem}")


def _locate(error: BaseException, folder: Path) -> str:
    """Describe the error, with the last line of the author's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if Path(f.filename).is_relative_to(folder.resolve()) and "site-packages" not in f.filename]
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    if isinstance(error, ModuleNotFoundError):
        where += f". It is not installed for {sys.executable}. Install it there, or choose another with --python."
    return describe_error(error) + where


def load(source: GraphSource) -> object:
    """Import the compiled graph or the factory that the source names, once."""
    if source not in _loaded:
        _loaded[source] = _load(source)
    return _loaded[source]


def _load(source: GraphSource) -> object:
    try:
        module, variable = import_target(source, source.target)
        found = _pick(source, module, variable)
        return found.compile() if isinstance(found, StateGraph) else found
    except BrokenGraph:
        raise
    except (Exception, SystemExit) as error:
        raise BrokenGraph(source, error) from error


def import_target(source: GraphSource, target: str) -> tuple[ModuleType, str]:
    """Import the module of a path such as `./file.py:name` or `package.module:name`. Returns it with the name."""
    location, variable = target.rsplit(":", 1) if ":" in target else (target, "")
    location = location.strip()
    with _importing:
        is_file = location.endswith(".py") or "/" in location
        module = _import_file(source, location) if is_file else importlib.import_module(location)
    return module, variable.strip()


def _pick(source: GraphSource, module: ModuleType, variable: str) -> object:
    graphs = [name for name, item in vars(module).items() if isinstance(item, Pregel)]
    graphs = graphs or [name for name, item in vars(module).items() if isinstance(item, StateGraph)]
    if not variable and len(graphs) == 1:
        variable = graphs[0]
    if not hasattr(module, variable):
        problem = f"it has no “{variable}”." if variable else "the path must end in :NAME."
        raise BrokenGraph(source, problem + (f" It has {listed(graphs[:5], 'and')}." if graphs else ""))
    found = getattr(module, variable)
    if not (isinstance(found, Pregel | StateGraph) or callable(found)):
        raise BrokenGraph(source, f"“{variable}” is a {type(found).__name__}, not a graph, builder or factory.")
    return found


def _import_file(source: GraphSource, location: str) -> ModuleType:
    file = (source.folder / location).resolve()
    if file.suffix != ".py":
        raise BrokenGraph(source, "only Python graphs can be hosted. Connect to an Agent Server instead.")
    if not file.is_file():
        raise BrokenGraph(source, f"there is no file {file}.")
    if name := _importable_name(file):
        return importlib.import_module(name)
    # Checkpoints name classes by module, so the name must survive a move of the project.
    name = f"{file.stem}_{hashlib.sha256(Path(location).as_posix().encode()).hexdigest()[:8]}".replace(".", "_")
    if getattr(sys.modules.get(name), "__file__", None) == str(file):
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.parent))
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _importable_name(file: Path) -> str | None:
    """The name by which the project's own code would import this file, so that it is loaded only once."""
    roots = [root for entry in sys.path if file.is_relative_to(root := Path(entry).resolve())]
    # Prefer a root outside every package, which lets relative imports work, and then the nearest.
    for root in sorted(roots, key=lambda root: ((root / "__init__.py").exists(), -len(root.parts))):
        parts = [part for part in file.relative_to(root).with_suffix("").parts if part != "__init__"]
        if not parts or not all(part.isidentifier() for part in parts) or parts[0] in sys.stdlib_module_names:
            continue
        top = getattr(sys.modules.get(parts[0]), "__spec__", None) or PathFinder.find_spec(parts[0])
        places = [*(top.submodule_search_locations or ()), top.origin or ""] if top else []
        if any(place and file.is_relative_to(Path(place).resolve()) for place in places):
            return ".".join(parts)
    return None


async def build(opening: Opening, *, config: RunnableConfig, store: BaseStore, resources: AsyncExitStack) -> Graph:
    """Build the graph for one thread. What a context-manager factory opens is left in `resources`."""
    source = opening.source
    made: Any = _loaded[source] if source in _loaded else await asyncio.to_thread(load, source)
    if isinstance(made, Pregel):
        return made
    try:
        arguments = _factory_arguments(made, config, store, opening)
        made = await asyncio.to_thread(made, **arguments)
        if inspect.isawaitable(made):
            made = await made
        if isinstance(made, AbstractAsyncContextManager):
            made = await resources.enter_async_context(made)
        elif isinstance(made, AbstractContextManager):
            made = resources.enter_context(made)
        made = made.compile() if isinstance(made, StateGraph) else made
    except (Exception, SystemExit) as error:
        raise BrokenGraph(source, error) from error
    if not isinstance(made, Pregel):
        raise BrokenGraph(source, f"the factory returned a {type(made).__name__}, not a graph.")
    return made


def _factory_arguments(factory: Any, config: RunnableConfig, store: BaseStore, opening: Opening) -> dict[str, object]:
    """Choose a factory's arguments. As on an Agent Server, it may take the config, a ServerRuntime or both."""
    arguments: dict[str, object] = {}
    for name, parameter in inspect.signature(factory).parameters.items():
        hint = str(parameter.annotation)
        if "ServerRuntime" in hint:
            arguments[name] = _server_runtime(store, opening)
        elif parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        elif parameter.default is parameter.empty or name == "config" or "RunnableConfig" in hint:
            arguments[name] = config
    return arguments


def _server_runtime(store: BaseStore, opening: Opening) -> object:
    from langgraph_sdk.runtime import _ExecutionRuntime, _ReadRuntime  # Slow to import, and seldom needed.

    if opening.to_run:
        return _ExecutionRuntime(access_context="threads.create_run", store=store, context=opening.context)
    return _ReadRuntime(access_context="threads.read", store=store)
