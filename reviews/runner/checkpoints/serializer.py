"""The checkpoint serializer, with which a project's own classes come back as themselves and any other fails loudly.

In strict mode LangGraph loads a class that it does not know as text or a dict, with no error. After a pause,
`status is Status.HELD` would then be false.
"""

import importlib
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import ormsgpack
from langgraph.checkpoint.serde import jsonplus
from langgraph.checkpoint.serde._msgpack import SAFE_MSGPACK_METHODS, SAFE_MSGPACK_TYPES
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from pydantic import SecretBytes, SecretStr

from ..sources import GraphSource, Storage
from .project_classes import Project, declared_by, find_class, is_data_class
from .rebuilding import ClassMismatch, hashable, rebuild
from .type_tags import ENUM_KEYED, tagged

_MODELS = (jsonplus.EXT_PYDANTIC_V1, jsonplus.EXT_PYDANTIC_V2)
_NAMES_A_CLASS = (
    jsonplus.EXT_CONSTRUCTOR_SINGLE_ARG,
    jsonplus.EXT_CONSTRUCTOR_POS_ARGS,
    jsonplus.EXT_CONSTRUCTOR_KW_ARGS,
    jsonplus.EXT_METHOD_SINGLE_ARG,
    *_MODELS,
)
_LENGTH_BYTES = {0xD9: 1, 0xDA: 2, 0xDB: 4}
_GATE_PACKAGES = (
    "reviews.gate",
    "reviews.domain.proposals",
    "merehaven_client.gate",
    "merehaven_client.domain.proposals",
)
_MESSAGES = "langchain_core.messages."


class UnreadableValue(Exception):
    """A checkpoint holds a value that cannot come back as what it was."""


class _ClassNotAllowed(UnreadableValue):
    """A stored value's class is not the project's, and nobody has allowed it."""


def _cannot(module: str, name: str, reason: str) -> str:
    return f"The thread's state holds a {module}.{name}, which cannot be loaded: {reason}"


class ProjectSerializer(JsonPlusSerializer):
    """Builds the enums, dataclasses, named tuples and pydantic models that a project defines.

    The project is every module under `folders` or in `packages`. `storage` may allow further classes.
    """

    def __init__(self, *, folders: Sequence[Path], packages: Sequence[str], storage: Storage) -> None:
        super().__init__(allowed_msgpack_modules=storage.allowed_types or None, pickle_fallback=storage.allows_pickle)
        self._allows_any_type = storage.allows_any_type
        self._project = Project(tuple(folders), tuple(packages))

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        if self.pickle_fallback:
            # The tags could not be pickled, so see first whether LangGraph has to fall back on that.
            plain = super().dumps_typed(obj)
            if plain[0] == "pickle":
                return plain
        return super().dumps_typed(tagged(obj, self._project))

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        if data[0] != "msgpack":
            return super().loads_typed(data)
        # Read now, since LangGraph adds the state schema's classes to a copy of this serializer.
        listed = self._allowed_msgpack_modules if isinstance(self._allowed_msgpack_modules, set) else ()
        return _Reader(self._project, _Everything() if self._allows_any_type else listed).unpack(data[1])


def serializer_for(source: GraphSource) -> ProjectSerializer:
    """Make a project's serializer. A graph named by its module may be installed anywhere, so its package counts."""
    location = source.target.partition(":")[0].strip()
    package = [] if location.endswith(".py") or "/" in location else [location.partition(".")[0]]
    return ProjectSerializer(folders=source.own_folders, packages=[*package, *_GATE_PACKAGES], storage=source.storage)


class _Everything:
    def __contains__(self, item: object) -> bool:
        return True


@dataclass
class _Reader:
    """Reads one stored value, or one part of it."""

    project: Project
    allowed: Container[tuple[str, ...]]
    declared: Mapping[tuple[str, str], type] = field(default_factory=dict)
    """The classes that the objects around this part name for their fields."""
    tolerated: tuple[type[UnreadableValue], ...] = ()
    """The failures after which a value here is loaded as plain data."""
    failure: UnreadableValue | None = None

    def unpack(self, data: bytes) -> Any:
        try:
            return ormsgpack.unpackb(data, ext_hook=self._on_tag, option=ormsgpack.OPT_NON_STR_KEYS)
        except ValueError:
            if self.failure:  # ormsgpack drops the exception that a hook raises.
                raise self.failure from self.failure.__cause__
            raise

    def _on_tag(self, code: int, data: bytes) -> Any:
        try:
            if code == jsonplus.EXT_DELTA_SNAPSHOT:
                return _DeltaSnapshot(self.unpack(data))
            if code not in _NAMES_A_CLASS:
                return jsonplus._msgpack_ext_hook(code, data)
            return self._read(code, data)
        except UnreadableValue as error:
            self.failure = error
            raise

    def _read(self, code: int, data: bytes) -> Any:
        module, name = _class_named(data)
        if (module, name) == ENUM_KEYED:
            _, _, items, keys = self.unpack(data)
            return {hashable(key): item for key, item in zip(keys, items.values(), strict=True)}
        try:
            maker = self._find(module, name)
        except self.tolerated:
            return self.unpack(data)[2]
        _, _, contents, *method = self._inside(module, name, maker).unpack(data)
        try:
            return self._build(code, (module, name), maker, contents, method)
        except Exception as error:
            if UnreadableValue in self.tolerated:
                return contents
            problem = str(error) if isinstance(error, ClassMismatch) else f"building it raised {type(error).__name__}"
            remedy = "Change the class so that it takes what paused threads hold, or cancel the thread."
            raise UnreadableValue(_cannot(module, name, f"{problem}. {remedy}")) from error

    def _inside(self, module: str, name: str, maker: Any) -> "_Reader":
        """The reader for an object's contents."""
        if (module, name) not in SAFE_MSGPACK_TYPES:
            declared = declared_by(maker) if isinstance(maker, type) else None
            return replace(self, declared={**self.declared, **declared}) if declared else self
        if module.startswith(_MESSAGES) and not self.tolerated:
            # A model's provider leaves objects of its own in a message.
            return _Reader(self.project, self.allowed, self.declared, tolerated=(_ClassNotAllowed,))
        if name == "Interrupt":  # A payload is only shown.
            return replace(self, tolerated=(UnreadableValue,))
        return self

    def _find(self, module: str, name: str) -> Any:
        """Find the class to build. Only something that is listed by name can be any other callable."""
        if (module, name) in SAFE_MSGPACK_TYPES:
            return _safe_class(module, name)
        declared = self.declared.get((module, name.rpartition(".")[2]))
        is_declared = declared is not None and name in (declared.__name__, declared.__qualname__)
        if declared and is_declared and (is_data_class(declared) or declared in (SecretStr, SecretBytes)):
            return declared
        is_listed = (module, name.rpartition(".")[2]) in self.allowed
        try:
            home = importlib.import_module(module) if is_listed else self.project.module(module)
        except (Exception, SystemExit) as error:
            reason = f"importing {module} raised {type(error).__name__}. Restore that module, or cancel the thread."
            raise UnreadableValue(_cannot(module, name, reason)) from error
        if home is None:
            raise _ClassNotAllowed(_cannot(module, name, _why_not_allowed(module, name)))
        found = find_class(home, name)
        if is_listed and (listed := found or getattr(home, name, None)):
            return listed
        if found is None:
            raise UnreadableValue(_cannot(module, name, _why_missing(name)))
        if not is_data_class(found) or not self.project.owns(found.__module__):
            reason = "it is not an enum, dataclass, named tuple or pydantic model that the project defines. "
            raise UnreadableValue(_cannot(module, name, reason + _how_to_allow(module, name)))
        return found

    def _build(self, code: int, key: tuple[str, str], maker: Any, contents: Any, method: list[str]) -> Any:
        if key not in SAFE_MSGPACK_TYPES and isinstance(maker, type) and is_data_class(maker):
            return rebuild(maker, contents, is_own=self.project.owns(maker.__module__))
        if code in _MODELS:
            try:
                return maker(**contents)
            except ValueError:  # As LangGraph does: a message may have been changed without validation.
                return maker.model_construct(**contents)
        if code == jsonplus.EXT_METHOD_SINGLE_ARG:
            if method != ["fromisoformat"] or not ((*key, *method) in SAFE_MSGPACK_METHODS or key in self.allowed):
                raise ClassMismatch("it names a method that may not be called")
            return maker.fromisoformat(contents)
        if code == jsonplus.EXT_CONSTRUCTOR_KW_ARGS:
            return maker(**contents)
        if code == jsonplus.EXT_CONSTRUCTOR_POS_ARGS:
            return jsonplus._send_from_args(contents) if key == ("langgraph.types", "Send") else maker(*contents)
        return maker(hashable(contents) if maker in (set, frozenset) else contents)


def _class_named(data: bytes) -> tuple[str, str]:
    """The module and name with which a tag's array begins, read without unpacking the rest."""
    module, end = _text_at(data, 1)
    name, _ = _text_at(data, end)
    return module, name


def _text_at(data: bytes, start: int) -> tuple[str, int]:
    """Read a msgpack string, and where it ends. A short one has its length in its first byte, a long one after it."""
    marker = data[start]
    width = _LENGTH_BYTES.get(marker, 0)
    first = start + 1 + width
    end = first + (int.from_bytes(data[start + 1 : first]) if width else marker & 0x1F)
    return data[first:end].decode(), end


@cache
def _safe_class(module: str, name: str) -> Any:
    # Python 3.13 alone has pathlib._local, and a thread may outlive an upgrade.
    return getattr(importlib.import_module(module.removesuffix("._local")), name)


def _how_to_allow(module: str, name: str) -> str:
    return f"If you trust it, add {module}.{name} to MEREHAVEN_ALLOWED_TYPES. Otherwise keep plain data in the state."


def _why_not_allowed(module: str, name: str) -> str:
    return f"{module} is not one of the project's modules. If it was, restore it. {_how_to_allow(module, name)}"


def _why_missing(name: str) -> str:
    if "<locals>" in name:
        return "it is defined inside a function. Move it to the top level of its module, and start a new thread."
    return "its module has no such class. Define it at the top level of that module, or import it there if it moved."
