"""A function's arguments as a reviewer sees them, and back again after an edit."""

import copy
import inspect
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, get_type_hints

from pydantic import TypeAdapter, create_model
from pydantic_core import PydanticSerializationError, to_jsonable_python

from .domain.values import Json, JsonObject, members, restore, same, to_json

_CONTEXTS = "|".join(
    (
        "RunContext",
        "RunContextWrapper",
        "ToolContext",
        "ToolRuntime",
        "RunnableConfig",
        "(Async)?CallbackManagerForToolRun",
        "Injected(State|Store|ToolArg|ToolCallId)",
    )
)
_FRAMEWORKS = "agents|fastmcp|langchain|langchain_core|langgraph|mcp|pydantic_ai"
_RESOLVED = re.compile(rf"(?<![\w.])({_FRAMEWORKS})\.[\w.]*\b({_CONTEXTS}|Context)\b")
_UNRESOLVED = re.compile(rf"\b({_CONTEXTS})\b")


def _is_given_by_a_framework(hint: object) -> bool:
    """Whether an annotation is of a parameter that a framework fills, and no model does. It can hold secrets."""
    return bool(_UNRESOLVED.search(hint) if isinstance(hint, str) else _RESOLVED.search(str(hint)))


class Arguments:
    """The arguments of one call. Those that are shown are copied, so that nothing can change them while it waits."""

    def __init__(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], leave_out: Collection[str]
    ) -> None:
        signature = inspect.signature(function)
        self._bound = signature.bind(*args, **kwargs)
        self._bound.apply_defaults()
        self._hints = _hints_of(function, signature)
        hidden = {"self", "cls", *leave_out}
        hidden |= {name for name, hint in self._hints.items() if _is_given_by_a_framework(hint)}
        self._own = {name: _copied(name, value) for name, value in self._bound.arguments.items() if name not in hidden}
        self.hides_any = bool(self._bound.arguments.keys() - self._own.keys() - {"self", "cls"})
        """If so, an error's text could quote a secret."""
        self.shown: JsonObject = to_json(self._own)

    def schema(self) -> JsonObject | None:
        """What an edit must fit. None if the annotations have no JSON Schema."""
        fields: dict[str, Any] = {name: (self._type_of(name), ...) for name in self._own}
        with suppress(Exception):
            return dict(to_json(create_model("Arguments", **fields).model_json_schema(by_alias=False)))
        return None

    def _type_of(self, name: str) -> Any:
        hint = self._hints.get(name)
        if hint is not None and not isinstance(hint, str):
            return hint
        return Any if self._own[name] is None else type(self._own[name])

    def approved(self, args: JsonObject) -> inspect.BoundArguments:
        """The call's arguments, with each edit in its parameter's own type."""
        if unknown := args.keys() - self._own.keys():
            raise TypeError(f"The function has no argument “{min(unknown)}”.")
        for name, own in self._own.items():
            is_edited = not same(args[name], self.shown[name])
            self._bound.arguments[name] = self._edited(name, args[name]) if is_edited else own
        return self._bound

    def _edited(self, name: str, value: Json) -> object:
        restored = restore(value, self._own[name])
        try:
            adapter = TypeAdapter(self._type_of(name))
        except Exception:  # Pydantic does not know the type.
            return restored
        adapter.validate_python(value, by_name=True)  # A model that was restored has not been validated.
        validated = adapter.validate_python(restored, by_name=True)
        # A validator may change a value, and only the approved one may be used.
        return validated if _is_as_approved(validated, value) else restored


def _is_as_approved(own: Any, approved: Json) -> bool:
    """Whether a typed value says what the JSON said. It may have more members, which are defaults."""
    if isinstance(approved, dict) and (parts := members(own)) is not None:
        return all(key in parts and _is_as_approved(parts[key], item) for key, item in approved.items())
    if isinstance(approved, list) and isinstance(own, list | tuple):
        return len(own) == len(approved) and all(map(_is_as_approved, own, approved))
    if type(own) in (int, float, Decimal):
        return Decimal(str(own)) == Decimal(str(approved))
    return type(own) not in (str, bool) or same(own, approved)


def _hints_of(function: Callable[..., Any], signature: inspect.Signature) -> dict[str, Any]:
    """The annotations of its named parameters. Those that cannot be resolved stay as text."""
    gathering = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    named = [each for each in signature.parameters.values() if each.kind not in gathering]
    hints = {each.name: each.annotation for each in named if each.annotation is not each.empty}
    with suppress(NameError, TypeError):
        hints |= {name: hint for name, hint in get_type_hints(function, include_extras=True).items() if name in hints}
    return hints


def _copied(name: str, value: object) -> object:
    try:
        copied = copy.deepcopy(value)
        _require_no_iterator(copied)
        to_jsonable_python(copied, bytes_mode="base64")
    except (PydanticSerializationError, TypeError):
        remedy = f'If it is no part of the request, add leave_out=["{name}"].'
        raise TypeError(f"“{name}” holds a {type(value).__name__}, which a reviewer cannot read. {remedy}") from None
    return copied


def _require_no_iterator(value: object) -> None:
    """Showing an iterator would use it up."""
    if isinstance(value, Iterator):
        raise TypeError
    items = value if isinstance(value, list | tuple) else (members(value) or {}).values()
    for item in items:
        _require_no_iterator(item)
