"""Making an enum member, a dataclass, a named tuple or a pydantic model from its stored contents."""

import dataclasses
from enum import Enum
from typing import Any

from pydantic import BaseModel, ValidationError

from .project_classes import declared_by, is_model, is_named_tuple


class ClassMismatch(Exception):
    """The contents do not fit the class as it is now. The message never holds a field's value."""


def hashable(value: Any) -> Any:
    """The value with its lists turned back into the tuples that they were before they were stored."""
    return tuple(hashable(item) for item in value) if isinstance(value, list) else value


def rebuild(cls: type[Any], contents: Any, *, is_own: bool) -> Any:
    if issubclass(cls, Enum):
        return _member(cls, contents)
    if issubclass(cls, BaseModel):
        return _model(cls, contents, is_own=is_own)
    if is_model(cls):
        _require_known(contents, set(cls.__fields__), unless=cls.__config__.extra == "allow")
        return cls(**{_old_alias(cls, name): value for name, value in contents.items()})
    if is_named_tuple(cls):
        _require_known(contents, set(cls._fields))
        _require_present(contents, set(cls._fields) - set(cls._field_defaults))
        return cls(**contents)
    return _dataclass(cls, contents)


def _old_alias(cls: type[Any], name: str) -> str:
    return str(cls.__fields__[name].alias) if name in cls.__fields__ else name


def _member(cls: type[Enum], value: Any) -> Enum:
    for candidate in (value, hashable(value)):
        try:
            return cls(candidate)
        except ValueError:
            continue
    raise ClassMismatch(f"it no longer has a member with the value {value!r}")


def _require_known(contents: dict[str, Any], names: set[str], *, unless: bool = False) -> None:
    if not unless and (gone := contents.keys() - names):
        raise ClassMismatch(f"it no longer has the field “{min(gone)}”")


def _require_present(contents: dict[str, Any], names: set[str]) -> None:
    if new := names - contents.keys():
        raise ClassMismatch(f"its field “{min(new)}” was not stored and has no default")


def _dataclass(cls: type[Any], contents: dict[str, Any]) -> Any:
    fields = {field.name: field for field in dataclasses.fields(cls)}
    _require_known(contents, set(fields))
    missing = dataclasses.MISSING
    needed = {name for name, f in fields.items() if f.init and f.default is missing and f.default_factory is missing}
    _require_present(contents, needed)
    built = cls(**{name: value for name, value in contents.items() if fields[name].init})
    for name, value in contents.items():
        # __post_init__ has now run a second time, and must not undo or repeat its work.
        is_scalar = isinstance(value, str | int | float | Enum) and type(value) is type(getattr(built, name, None))
        if is_scalar or not fields[name].init:
            object.__setattr__(built, name, value)
    return built


def _model(cls: type[BaseModel], contents: Any, *, is_own: bool) -> BaseModel:
    has_own_shape = cls.__pydantic_root_model__ or bool(cls.__pydantic_decorators__.model_serializers)
    if not has_own_shape:
        contents = {name: value for name, value in contents.items() if name not in cls.model_computed_fields}
        if is_own:
            _require_known(contents, _field_names(cls), unless=_takes_other_fields(cls))
    by_alias = has_own_shape or bool(cls.model_config.get("serialize_by_alias"))
    try:
        return cls.model_validate(contents, strict=False, by_name=True, by_alias=by_alias)
    except ValidationError as error:
        problems = error.errors()
        # A value may have been assigned without validation, or a deadline may have passed. It is still that value.
        is_whole = not any(problem["type"] in ("missing", "enum") for problem in problems)
        if is_whole and not has_own_shape and not _may_hold_flat_model(cls, contents):
            return cls.model_construct(**contents)
        place = ".".join(str(part) for part in problems[0]["loc"])
        raise ClassMismatch(
            f"what was stored is no longer valid ({place or cls.__name__}: {problems[0]['type']})"
        ) from None


def _field_names(cls: type[BaseModel]) -> set[str]:
    aliases = {field.serialization_alias for field in cls.model_fields.values() if field.serialization_alias}
    return aliases.union(cls.model_fields)


def _takes_other_fields(cls: type[BaseModel]) -> bool:
    """Whether the model keeps unknown fields, or has a validator that may translate them."""
    validators = cls.__pydantic_decorators__.model_validators.values()
    return cls.model_config.get("extra") == "allow" or any(found.info.mode != "after" for found in validators)


def _may_hold_flat_model(cls: type[BaseModel], contents: dict[str, Any]) -> bool:
    """Whether a dict among the contents may stand for an object that only validation would build."""
    if not any(is_model(named) or dataclasses.is_dataclass(named) for named in declared_by(cls).values()):
        return False
    return any(_has_dict(value) for value in contents.values())


def _has_dict(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(_has_dict(item) for item in value))
