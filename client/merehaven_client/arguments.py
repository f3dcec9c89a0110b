"""A function's arguments as a reviewer sees them, and back again after an edit."""

import copy
import inspect
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, get_type_hints

from pydantic import TypeAdapter, create_model
from pydantic_core import PydanticSerializationError, to_jsonable_python

from .domain.values import Json, JsonObject, restore, same, to_json

_GIVEN_BY_A_FRAMEWORK = re.compile(
    r"\b(RunContext|RunContextWrapper|ToolContext|ToolRuntime|RunnableConfig|Injected\w+|CallbackManagerForToolRun)\b"
    r"|\bmcp\.[\w.]*\.Context\b|\bfastmcp\.[\w.]*\.Context\b"
)
"""The annotations of parameters that a framework fills, and no model does. They can hold secrets."""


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
        hidden |= {name for name, hint in self._hints.items() if _GIVEN_BY_A_FRAMEWORK.search(str(hint))}
        self._own = {name: _copied(name, value) for name, value in self._bound.arguments.items() if name not in hidden}
        self.shown: JsonObject = to_json(self._own)

    def schema(self) -> JsonObject | None:
        """What an edit must fit. None if the annotations have no JSON Schema."""
        fields: dict[str, Any] = {name: (self._type_of(name), ...) for name in self._own}
        with suppress(Exception):
            return dict(to_json(create_model("Arguments", **fields).model_json_schema()))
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
        adapter.validate_python(value)  # A model that was restored has not been validated.
        return adapter.validate_python(restored)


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
        to_jsonable_python(copied, bytes_mode="base64")
    except (PydanticSerializationError, TypeError):
        remedy = f'If it is no part of the request, add leave_out=["{name}"].'
        raise TypeError(f"“{name}” holds a {type(value).__name__}, which a reviewer cannot read. {remedy}") from None
    return copied
