"""What `langgraph.json` says about storage: its keys `store`, `checkpointer` and `encryption`."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from ..domain.errors import Invalid
from ..domain.values import JsonObject
from ..domain.words import shorten
from ..runner.sources import Storage


class _Section(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    def unused(self, within: str = "") -> list[str]:
        names = [within + name for name in self.model_extra or ()]
        for name, value in self:
            if isinstance(value, _Section):
                names += value.unused(f"{within}{name}.")
        return names


class _Index(_Section):
    embed: str = Field(min_length=1)
    dims: PositiveInt
    fields: list[str] | None = None


class _StoreExpiry(_Section):
    default_ttl: PositiveFloat | None = Field(default=None, le=10**9)
    refresh_on_read: bool = True


class _Store(_Section):
    path: str | None = None
    index: _Index | None = None
    ttl: _StoreExpiry | None = None


class _CheckpointExpiry(_Section):
    strategy: Literal["delete", "keep_latest"] = "delete"
    default_ttl: PositiveFloat | None = Field(default=None, le=10**9)


class _Serde(_Section):
    allowed_json_modules: list[list[str]] | bool | None = None
    allowed_msgpack_modules: list[list[str]] | bool | None = None
    pickle_fallback: bool = False


class _Checkpointer(_Section):
    path: str | None = None
    ttl: _CheckpointExpiry | None = None
    serde: _Serde | None = None


class StorageSettings(_Section):
    store: _Store | None = None
    checkpointer: _Checkpointer | None = None

    @classmethod
    def read(cls, document: JsonObject, path: Path) -> "StorageSettings":
        """Read a whole `langgraph.json`. Raises Invalid for what is wrong, and for what cannot be honoured."""
        if document.get("encryption"):
            raise Invalid(
                f"{path}: Merehaven cannot honour “encryption”, and would store this agent’s data as it is. "
                "Encrypt the database’s disk and remove that key, or connect to an Agent Server instead."
            )
        try:
            found = cls.model_validate({key: document.get(key) for key in cls.model_fields})
        except ValidationError as error:
            fault = error.errors()[0]
            place = shorten(".".join(map(str, fault["loc"][:3])), 80)
            cause = "must be an object" if fault["type"] == "model_type" else f"is wrong: {fault['msg']}"
            raise Invalid(f"{path}: “{place}” {'is missing' if fault['type'] == 'missing' else cause}.") from None
        if found.checkpointer and found.checkpointer.path:
            raise Invalid(
                f"{path}: Merehaven cannot use “checkpointer.path”. It keeps checkpoints in its own database, so that "
                "a decision is delivered once. Remove that key, or connect to an Agent Server instead."
            )
        return found

    def for_runners(self) -> Storage:
        store = self.store or _Store()
        serde = (self.checkpointer and self.checkpointer.serde) or _Serde()
        lists = (serde.allowed_json_modules, serde.allowed_msgpack_modules)
        named = [parts for each in lists if isinstance(each, list) for parts in each if parts]
        return Storage(
            store_path=store.path or "",
            store_index=store.index.model_dump(include=set(_Index.model_fields)) if store.index else None,
            store_ttl=store.ttl.model_dump(include=set(_StoreExpiry.model_fields)) if store.ttl else None,
            allowed_types=tuple((".".join(parts[:-1]), parts[-1]) for parts in named),
            allows_any_type=True in lists,
            allows_pickle=serde.pickle_fallback,
        )

    @property
    def checkpoint_expiry(self) -> JsonObject | None:
        expiry = self.checkpointer and self.checkpointer.ttl
        return {"strategy": expiry.strategy, "minutes": expiry.default_ttl} if expiry and expiry.default_ttl else None
