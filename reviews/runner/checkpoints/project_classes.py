"""Telling a project's own modules from all others, and finding the data classes that they define."""

import dataclasses
import importlib
import importlib.util
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, get_args, get_origin, get_type_hints

from pydantic import BaseModel

_INSTALLED = {"site-packages", "dist-packages"}


@dataclasses.dataclass(frozen=True)
class Project:
    folders: tuple[Path, ...]
    packages: tuple[str, ...]

    def owns(self, module_name: str) -> bool:
        """Whether a module that is already imported is the project's."""
        return self._is_in_package(module_name) or self._holds(getattr(sys.modules.get(module_name), "__file__", None))

    def module(self, name: str) -> ModuleType | None:
        """Import one of the project's modules. For any other name, return None and run none of its code."""
        parts = name.split(".")
        if name not in sys.modules:
            if not all(part.isidentifier() and part != "__main__" for part in parts):
                return None
            # Outermost first, since looking for a module imports the package around it.
            if not all(self._may_import(".".join(parts[: count + 1])) for count in range(len(parts))):
                return None
        elif not self.owns(name):
            return None
        module = importlib.import_module(name)
        return module if self.owns(name) else None

    def _may_import(self, name: str) -> bool:
        if name in sys.modules or self._is_in_package(name):
            return True
        if any(package.startswith(f"{name}.") for package in self.packages):
            return True
        spec = importlib.util.find_spec(name)
        is_namespace = spec is not None and spec.origin is None and spec.submodule_search_locations is not None
        return is_namespace or (spec is not None and spec.has_location and self._holds(spec.origin))

    def _is_in_package(self, name: str) -> bool:
        return any(name == package or name.startswith(f"{package}.") for package in self.packages)

    def _holds(self, file: str | None) -> bool:
        return file is not None and any(_is_under(file, folder) for folder in self.folders)


@lru_cache(maxsize=4096)
def _is_under(file: str, folder: Path) -> bool:
    path = Path(file).resolve()
    folder = folder.resolve()
    if not path.is_relative_to(folder) or _INSTALLED.intersection(path.relative_to(folder).parts):
        return False
    # A Conda environment inside the project has the standard library in it too.
    library = Path(sysconfig.get_path("stdlib")).resolve()
    return not (library.is_relative_to(folder) and path.is_relative_to(library))


def is_model(cls: type) -> bool:
    """Whether it is a pydantic model, of either version."""
    old = sys.modules.get("pydantic.v1")
    return issubclass(cls, BaseModel) or (old is not None and issubclass(cls, old.BaseModel))


def is_named_tuple(cls: type) -> bool:
    return issubclass(cls, tuple) and hasattr(cls, "_fields")


def is_data_class(cls: type) -> bool:
    """Whether it is an enum, a dataclass, a named tuple or a pydantic model."""
    return issubclass(cls, Enum) or dataclasses.is_dataclass(cls) or is_named_tuple(cls) or is_model(cls)


def find_class(module: ModuleType, name: str) -> type | None:
    """Find the one class of that name in a module. LangGraph stores a nested class without its outer one's name."""
    found = vars(module).get(name)
    if isinstance(found, type):
        return found
    classes = set(_classes_in(module, module.__name__))
    named = [cls for cls in classes if name in (cls.__name__, cls.__qualname__)]
    if len(named) == 1:
        return named[0]
    if not named and "[" in name and (generic := find_class(module, name.partition("[")[0])):
        variants: list[type] = type.__subclasses__(generic)
        return next((cls for cls in variants if cls.__name__ == name), generic)
    return None


def _classes_in(holder: ModuleType | type, module_name: str) -> Iterator[type]:
    for item in list(vars(holder).values()):
        if not isinstance(item, type) or item.__module__ != module_name:
            continue
        if isinstance(holder, ModuleType) or item.__qualname__ == f"{holder.__qualname__}.{item.__name__}":
            yield item
            yield from _classes_in(item, module_name)


def classes_in_annotation(annotation: Any) -> Iterator[type]:
    """Every class that an annotation mentions, such as Status in `list[Status] | None`, but no container."""
    if get_origin(annotation) is None and isinstance(annotation, type):
        yield annotation
    for argument in get_args(annotation):
        yield from classes_in_annotation(argument)


@lru_cache(maxsize=1024)
def declared_by(cls: type) -> dict[tuple[str, str], type]:
    """The classes that a class names for its fields, and those that they name, by module and name."""
    found: dict[tuple[str, str], type] = {}
    waiting = [cls]
    while waiting:
        for annotation in _annotations(waiting.pop()):
            for named in classes_in_annotation(annotation):
                if (named.__module__, named.__name__) not in found:
                    found[named.__module__, named.__name__] = named
                    waiting.append(named)
    return found


def _annotations(cls: type) -> list[Any]:
    if issubclass(cls, BaseModel):
        return [field.annotation for field in cls.model_fields.values()]
    with suppress(Exception):  # A name that is imported only for the type checker cannot be looked up.
        return list(get_type_hints(cls).values())
    return []
